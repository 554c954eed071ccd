MACHINE MontyHall
// The player picks a door, the host opens another that hides no car, and the player takes one of the two that are shut.
// A scheduler sees the whole state, so the car is placed only once the last choice is made, with the odds that the
// host's move has left: he was sure to open that door if the car is behind the third, and half so if behind the first.
SETS DOOR = {west, middle, east}; STAGE = {picking, opening, deciding, over}
DEFINITIONS
  ASSERT_PCTL_1 == "Pmax=? [F {won = TRUE}]";
  ASSERT_PCTL_2 == "Pmin=? [F {won = TRUE}]"
VARIABLES stage, picked, shut, won
INVARIANT stage : STAGE & picked : DOOR & shut <: DOOR & picked : shut & won : BOOL
INITIALISATION stage := picking || picked := west || shut := DOOR || won := FALSE
OPERATIONS
  pick(door) = SELECT stage = picking & door : DOOR THEN picked := door || stage := opening END;

  open = SELECT stage = opening THEN
    /*@ uniform */ ANY door WHERE door : DOOR - {picked} THEN shut := DOOR - {door} END || stage := deciding
  END;

  take(door) = SELECT stage = deciding & door : shut THEN
    /*@ weight IF car = picked THEN 1/2 ELSE 1 END */
    ANY car WHERE car : shut THEN won := bool(car = door) END || stage := over
  END
END
