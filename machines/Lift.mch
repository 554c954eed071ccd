MACHINE Lift
// A lift for one person. This version has a mistake, which docs/guide.md finds and mends.
SETS PERSON = {ann, bob}
VARIABLES level, riders
INVARIANT level : 0..2 & riders <: PERSON & (level > 0 => card(riders) <= 1)
INITIALISATION level := 0 || riders := {}
OPERATIONS
  enter(p) = PRE p : PERSON - riders & level = 0 THEN riders := riders \/ {p} END;
  leave(p) = PRE p : riders THEN riders := riders - {p} END;
  up = PRE level < 2 THEN level := level + 1 END;
  down = PRE level > 0 THEN level := level - 1 END
END
