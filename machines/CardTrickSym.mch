MACHINE CardTrickSym
/* CardTrick for every order of the suits. They are a deferred set here, so --symmetry can see that the 24 orders are
   all alike. With it, ProB's published counts are 150,183 states and 179,181 transitions. */
SETS SUIT
DEFINITIONS
  deck == conc((1..4) * {order});
  quartet(n) == table[4 * n - 3 .. 4 * n]
CONSTANTS order
PROPERTIES card(SUIT) = 4 & order : perm(SUIT)
VARIABLES left, right, table, turned
INVARIANT
    left : seq(SUIT) & right : seq(SUIT) & table : seq(SUIT) & turned : BOOL
  & (left = [] & right = [] => !n.(n : 1..4 => quartet(n) = SUIT))
INITIALISATION left, right : (left ^ right = deck) || table := [] || turned := FALSE
OPERATIONS
  turn = SELECT turned = FALSE THEN
    CHOICE left := rev(left) OR right := rev(right) END || turned := TRUE
  END;
  drop_left = SELECT turned = TRUE & left /= [] THEN
    table := table <- last(left) || left := front(left)
  END;
  drop_right = SELECT turned = TRUE & right /= [] THEN
    table := table <- last(right) || right := front(right)
  END
END
