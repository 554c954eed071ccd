MACHINE Operators
/* The helper module against values worked out from B's definitions. `r` keeps either checker from folding them. */
VARIABLES r
INVARIANT r : 1..3 <-> 1..3
ASSERTIONS
  [-7 / 2, 7 / -2, -7 / -2, 7 mod 3, 0 ** 0, (-2) ** 3, min(ran(r)), max(dom(r))] = [-3, -3, 3, 1, 1, -8, 2, 2];
  SIGMA p.(p : r | 2) = 6 & PI x.(x : ran(r) | x) = 6;
  inter({dom(r), ran(r)}) = {2} & UNION x.(x : dom(r) | r[{x}]) = {2, 3} & dom(r) <<: 1..3;
  card({s | s <: 1..5 & 1 : s & card(s) = card(r)}) = 6;
  (r ; r) = {1 |-> 3} & iterate(r, 2) = (r ; r) & closure1(r - {1 |-> 3}) = r & r~[{3}] = {1, 2};
  {1} <| r |>> {2} = {1 |-> 3} & {1} <<| r |> {3} = {2 |-> 3} & r <+ id({1}) = {1 |-> 1, 2 |-> 3};
  r >< {2 |-> 5} = {2 |-> (3 |-> 5)} & card((r || r)) = 9 & fnc(r)(1) = {2, 3} & rel(fnc(r)) = r;
  r : dom(r) <<->> ran(r) & r /: INTEGER +-> INTEGER & r - {1 |-> 3} : dom(r) >->> ran(r) & r /: seq(INTEGER);
  [card(union({dom(r) +-> 1..3})), card(union({dom(r) >+> 1..3})), card(union({1..3 -->> ran(r)}))] = [16, 13, 6];
  card(union({iseq1(dom(r))})) = 4 & card(union({perm(1..card(r))})) = 6;
  (%(x, y).(x : NATURAL & y : NATURAL | x - y))(card(r), 1) = 2 & (%x.(x : NATURAL | 6 / x) <+ {0 |-> 9})(card(r) - 3) = 9;
  conc([r - {1 |-> 3}, [], [7]]) /|\ 3 \|/ 1 = [3, 7] & last(front(rev(r - {1 |-> 2}) <- 1)) = 3
INITIALISATION r := {1 |-> 2, 1 |-> 3, 2 |-> 3}
END
