MACHINE Names
/* Every name here means something else to TLA+, TLC or the helper module. */
SETS Seq = {INIT, WF_a, größe}
FREETYPES Option = none, some(BOOL)
VARIABLES vars, Len, text
INVARIANT vars : struct(EXCEPT : Seq, count : 0..1) & Len : Option & text : STRING &
  !Dom.(Dom : 1..2 & Dom /= vars'count => (Dom > 1 => Dom = 2))
INITIALISATION vars := rec(EXCEPT : INIT, count : 0) || Len := none || text := "a \"quoted\" \\ word"
OPERATIONS
  Next(UNCHANGED) = PRE UNCHANGED : Seq THEN vars'EXCEPT := UNCHANGED END;
  Init = IF Len = none THEN Len := some(TRUE) ELSE Len := some(bool(some~(Len) = FALSE)) END
END
