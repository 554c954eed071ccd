MACHINE SnakeDice
// A and B roll a die in the order AB|BA|AB|BA..., and whoever first rolls a five wins.
// The puzzle is from Fiddler on the Proof, 26 July 2024.
SETS PLAYER = {A, B, nobody}
DEFINITIONS
  roller == IF rolls : {0, 3} THEN A ELSE B END;
  ASSERT_PCTL_1 == "P=? [F {winner = A}]";
  ASSERT_PCTL_2 == "R{\"steps\"}=? [F {winner /= nobody}]"
VARIABLES rolls, winner
INVARIANT rolls : 0..3 & winner : PLAYER
INITIALISATION rolls := 0 || winner := nobody
OPERATIONS
  roll = SELECT winner = nobody THEN
    CHOICE /*@ prob 1/6 */ winner := roller OR rolls := (rolls + 1) mod 4 END
  END
END
