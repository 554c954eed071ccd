MACHINE Split
/* No conjunct gives `left` or `right` a finite set, and the constants have several valuations. */
CONSTANTS deck, cut, double
PROPERTIES deck = [3, 1, 2] & cut : 0..2 & double = %n.(n : NATURAL | 2 * n)
VARIABLES left, right
INVARIANT left : seq(1..3) & right : seq(1..3) & SIGMA i.(i : dom(left) | double(left(i))) <= 12
INITIALISATION left, right : (left ^ right = deck & size(left) >= cut)
OPERATIONS
  move = SELECT right /= [] THEN left := first(right) -> left || right := tail(right) END;
  flip = CHOICE left := rev(left) OR right := rev(right) END
END
