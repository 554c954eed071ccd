MACHINE CardTrick
/* Gilbreath's card trick. Stack a deck so that the four suits repeat in one order. Let a spectator cut it anywhere,
   turn one pile over, and riffle the two together however they like. Deal the result in fours: every quartet still
   has one card of each suit.

   The problem is from Tony Hoare and Natarajan Shankar, "Unraveling a Card Trick" (LNCS 6200, 2010). Michael Leuschel
   modelled it for ProB, and published 150,183 states and 179,158 transitions. */
SETS SUIT = {spades, hearts, clubs, diamonds}
DEFINITIONS
  quartet(n) == table[4 * n - 3 .. 4 * n];

  /* The picture of a state, as triples of row, column and content: the two piles, then the table in fours. */
  ANIMATION_FUNCTION_DEFAULT == {(1, 0, "left"), (2, 0, "right"), (4, 0, "table")};
  ANIMATION_FUNCTION == {row, column, suit | (row = 1 & column |-> suit : left) or (row = 2 & column |-> suit : right)};
  ANIMATION_FUNCTION1 == {row, column, suit | row : 4..7 & column : 1..4 & 4 * (row - 4) + column |-> suit : table};
  ANIMATION_IMG1 == "images/spade.svg";   ANIMATION_STR1 == "♠";
  ANIMATION_IMG2 == "images/heart.svg";   ANIMATION_STR2 == "♥";
  ANIMATION_IMG3 == "images/club.svg";    ANIMATION_STR3 == "♣";
  ANIMATION_IMG4 == "images/diamond.svg"; ANIMATION_STR4 == "♦"
CONSTANTS deck
PROPERTIES deck = conc((1..4) * {[spades, hearts, clubs, diamonds]})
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
