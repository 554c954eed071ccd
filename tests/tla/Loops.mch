MACHINE Loops
DEFINITIONS SCOPE == total < 2
VARIABLES n, total
INVARIANT n : -3..3 & total : INTEGER
INITIALISATION n := -3 ; total := n / 2
OPERATIONS
  next = SELECT n < 3 THEN n := n + 1 ; IF n = 0 or 6 / n > 2 THEN total := 0 END ; total := total + n / 2 END;
  r <-- sum = VAR i, half IN
    i := 0 ; r := 0 ;
    WHILE i < n DO i := i + 1 ; half := i / 2 ; CHOICE r := r + half OR skip END
    INVARIANT i >= 0 VARIANT 3 - i END ;
    total := r
  END
END
