/* A shepherd must ferry a wolf, a goat and a cabbage over a river, in a boat that takes one of them at a time. Left
   without him, the wolf eats the goat, and the goat the cabbage.

   The whole journey is one constant here, so it is the solver that finds it, and no search of states.

     bcheck eval cargo --machine machines/RiverCrossing.mch     what is in the boat on each trip
     bcheck machines/RiverCrossing.mch --const trips=5          too few trips: the conjuncts that conflict */
MACHINE RiverCrossing
SETS TRAVELLER = {shepherd, wolf, goat, cabbage}
DEFINITIONS
  EATS == {wolf |-> goat, goat |-> cabbage};
  safe(bank) == shepherd : bank or EATS[bank] /\ bank = {}
CONSTANTS trips, across, cargo
PROPERTIES
  trips = 7 &
  // Who is on the far bank after each trip.
  across : 0..trips --> POW(TRAVELLER) &
  across(0) = {} &
  across(trips) = TRAVELLER &
  cargo : 1..trips --> POW(TRAVELLER) &
  !t.(t : 1..trips => shepherd : cargo(t) & card(cargo(t)) <= 2) &
  // Odd trips go there, and even ones back.
  !t.(t : 1..trips & t mod 2 = 1 => cargo(t) /\ across(t - 1) = {} & across(t) = across(t - 1) \/ cargo(t)) &
  !t.(t : 1..trips & t mod 2 = 0 => cargo(t) <: across(t - 1) & across(t) = across(t - 1) - cargo(t)) &
  !t.(t : 0..trips => safe(across(t)) & safe(TRAVELLER - across(t)))
END
