MACHINE AlternatingDice
// The game of SnakeDice in the plain order ABAB..., which favours A far more.
SETS PLAYER = {A, B}
DEFINITIONS
  ASSERT_PCTL_1 == "P=? [F {shown = 5 & roller = A}]";
  ASSERT_PCTL_2 == "P=? [F {shown = 5 & roller = B}]";
  ASSERT_PCTL_3 == "P=? [F<=2 {shown = 5}]"
VARIABLES roller, shown  // who rolled last, and what
INVARIANT roller : PLAYER & shown : 0..6
INITIALISATION roller := B || shown := 0
OPERATIONS
  roll = SELECT shown /= 5 THEN
    roller :: PLAYER - {roller} || /*@ uniform */ shown :: 1..6
  END
END
