MACHINE CardTrickUnturned
/* CardTrick, performed by someone who forgets to turn a pile over. bcheck shows a riffle that spoils it. */
SETS SUIT = {spades, hearts, clubs, diamonds}
DEFINITIONS
  quartet(n) == table[4 * n - 3 .. 4 * n]
CONSTANTS deck
PROPERTIES deck = conc((1..4) * {[spades, hearts, clubs, diamonds]})
VARIABLES left, right, table
INVARIANT
    left : seq(SUIT) & right : seq(SUIT) & table : seq(SUIT)
  & (left = [] & right = [] => !n.(n : 1..4 => quartet(n) = SUIT))
INITIALISATION left, right : (left ^ right = deck) || table := []
OPERATIONS
  drop_left = SELECT left /= [] THEN
    table := table <- last(left) || left := front(left)
  END;
  drop_right = SELECT right /= [] THEN
    table := table <- last(right) || right := front(right)
  END
END
