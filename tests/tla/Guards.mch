MACHINE Guards
/* For --defaults prob: each guard is undefined in some state, and so false there. */
VARIABLES f, n
INVARIANT f : 1..2 +-> 0..2 & n : 0..2
INITIALISATION f := {1 |-> 0} || n := 0
OPERATIONS
  raise(i) = PRE i : 1..2 & f(i) < 2 THEN f(i) := f(i) + 1 END;
  add = SELECT 2 / n = 1 THEN f(2) := 0 END;
  reset = SELECT (2 / n = 2 & n /= 0) or card(f) = 2 THEN f := {} END;
  copy = ANY m WHERE m = max(ran(f) - {0}) THEN n := m END
END
