MACHINE Relations
/* `owner` starts as a function and stops being one; `log` starts as a sequence and stops being one. */
SETS KEY = {k_1, j_1}; PERSON
VARIABLES owner, log, queue
INVARIANT owner : KEY <-> PERSON & log : NATURAL1 +-> KEY & queue : iseq(KEY) &
  (owner : KEY --> PERSON => card(owner~[PERSON]) = 2)
INITIALISATION owner :: KEY --> PERSON || log := [k_1, j_1] || queue := []
OPERATIONS
  share(key, person) = PRE key : KEY & person : PERSON THEN owner := owner \/ {key |-> person} END;
  give(key, person) = PRE key : KEY & person : PERSON - owner[{key}] THEN owner(key) := person END;
  forget = ANY n WHERE n : dom(log) THEN log := {n} <<| log END;
  join(key) = PRE key /: ran(queue) THEN queue := queue <- key END;
  key <-- leave = SELECT queue /= [] THEN key := first(queue) || queue := tail(queue) END
END
