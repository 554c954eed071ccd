----------------------------- MODULE BOperators -----------------------------
(* The operators of B that TLA+ lacks, for the modules that bcheck exports.  *)
(*                                                                           *)
(* A relation, and so a B function, is a set of pairs <<x, y>>. What is      *)
(* certain to be a sequence is a TLA+ sequence; Pairs and AsSequence convert *)
(* between the two forms. Where B leaves a value undefined, TLC stops.       *)
EXTENDS Integers, Sequences, FiniteSets
LOCAL INSTANCE TLC

Require(condition, message) == Assert(condition, message)
Undefined(message) == Assert(FALSE, message)

\* A name that may have no value yet is held as a set of at most one value.
Assigned(option) ==
  IF option = {} THEN Undefined("a name is read before it has a value") ELSE CHOOSE v \in option : TRUE

-----------------------------------------------------------------------------
\* Integers

Abs(a) == IF a < 0 THEN -a ELSE a

\* B rounds towards zero, and \div downwards.
Divide(a, b) ==
  IF b = 0 THEN Undefined("division by zero")
  ELSE IF (a < 0) = (b < 0) THEN Abs(a) \div Abs(b) ELSE -(Abs(a) \div Abs(b))

Modulo(a, b) == IF a >= 0 /\ b > 0 THEN a % b ELSE Undefined("a mod b needs a >= 0 and b > 0")

Power(a, b) == IF b < 0 THEN Undefined("a negative exponent") ELSE IF b = 0 THEN 1 ELSE a ^ b

MinOf(S) == IF S = {} THEN Undefined("min of the empty set") ELSE CHOOSE a \in S : \A b \in S : a <= b
MaxOf(S) == IF S = {} THEN Undefined("max of the empty set") ELSE CHOOSE a \in S : \A b \in S : a >= b

\* These two take pairs <<index, term>>, so that equal terms count once each.
RECURSIVE SumOf(_), ProductOf(_)
SumOf(r) == IF r = {} THEN 0 ELSE LET p == CHOOSE q \in r : TRUE IN p[2] + SumOf(r \ {p})
ProductOf(r) == IF r = {} THEN 1 ELSE LET p == CHOOSE q \in r : TRUE IN p[2] * ProductOf(r \ {p})

-----------------------------------------------------------------------------
\* Sets

IsProperSubset(S, T) == S \subseteq T /\ S # T

InterAll(SS) ==
  IF SS = {} THEN Undefined("an intersection of no sets") ELSE {x \in UNION SS : \A S \in SS : x \in S}

RECURSIVE SubsetsOfSize(_, _)
SubsetsOfSize(S, n) ==
  IF n = 0 THEN {{}}
  ELSE IF n < 0 \/ n > Cardinality(S) THEN {}
  ELSE LET x == CHOOSE y \in S : TRUE
       IN SubsetsOfSize(S \ {x}, n) \cup {T \cup {x} : T \in SubsetsOfSize(S \ {x}, n - 1)}

\* The sets from L up to U whose size is among `sizes`.
SubsetsBetween(L, U, sizes) ==
  IF L \subseteq U
  THEN UNION {{L \cup T : T \in SubsetsOfSize(U \ L, n - Cardinality(L))} : n \in {k \in 0..Cardinality(U) : k \in sizes}}
  ELSE {}

-----------------------------------------------------------------------------
\* Relations

Pairs(f) == {<<x, f[x]>> : x \in DOMAIN f}
Dom(r) == {p[1] : p \in r}
Ran(r) == {p[2] : p \in r}
Inverse(r) == {<<p[2], p[1]>> : p \in r}
Identity(S) == {<<x, x>> : x \in S}

DomRestrict(S, r) == {p \in r : p[1] \in S}
DomSubtract(S, r) == {p \in r : p[1] \notin S}
RanRestrict(r, S) == {p \in r : p[2] \in S}
RanSubtract(r, S) == {p \in r : p[2] \notin S}
Image(r, S) == Ran(DomRestrict(S, r))
Override(r, q) == DomSubtract(Dom(q), r) \cup q

AppliesTo(f, x) == Cardinality({p \in f : p[1] = x}) = 1
Apply(f, x) ==
  LET values == {p[2] : p \in {q \in f : q[1] = x}}
  IN IF Cardinality(values) = 1 THEN CHOOSE y \in values : TRUE
     ELSE Undefined("a function is applied where it has no value, or several")

Compose(r, q) == UNION {{<<p[1], z>> : z \in Image(q, {p[2]})} : p \in r}
DirectProduct(r, q) == UNION {{<<p[1], <<p[2], z>>>> : z \in Image(q, {p[1]})} : p \in r}
ParallelProduct(r, q) == {<<<<a[1], b[1]>>, <<a[2], b[2]>>>> : a \in r, b \in q}
Fnc(r) == {<<x, Image(r, {x})>> : x \in Dom(r)}
Rel(f) == UNION {{<<p[1], y>> : y \in p[2]} : p \in f}

\* Binding a value by a set of one element makes TLC work it out once.
RECURSIVE Closure1(_)
Closure1(r) == UNION {IF q = r THEN r ELSE Closure1(q) : q \in {r \cup Compose(r, r)}}

\* `start`, followed n times by r.
RECURSIVE Iterate(_, _, _)
Iterate(start, r, n) ==
  IF n < 0 THEN Undefined("a negative number of iterations")
  ELSE IF n = 0 THEN start ELSE UNION {Iterate(q, r, n - 1) : q \in {Compose(start, r)}}

IsFunction(r) == Cardinality(Dom(r)) = Cardinality(r)
IsInjection(r) == IsFunction(r) /\ Cardinality(Ran(r)) = Cardinality(r)

-----------------------------------------------------------------------------
\* Sequences

Elements(s) == {s[i] : i \in DOMAIN s}
IsSequence(r) == Dom(r) = 1..Cardinality(r)
AsSequence(r) ==
  IF IsSequence(r) THEN SubSeq([i \in 1..Cardinality(r) |-> Apply(r, i)], 1, Cardinality(r))
  ELSE Undefined("a relation that is not a sequence is used as one")

Last(s) == IF Len(s) = 0 THEN Undefined("last of the empty sequence") ELSE s[Len(s)]
Front(s) == IF Len(s) = 0 THEN Undefined("front of the empty sequence") ELSE SubSeq(s, 1, Len(s) - 1)
Take(s, n) == IF n \in 0..Len(s) THEN SubSeq(s, 1, n) ELSE Undefined("s /|\\ n needs n : 0..size(s)")
Drop(s, n) == IF n \in 0..Len(s) THEN SubSeq(s, n + 1, Len(s)) ELSE Undefined("s \\|/ n needs n : 0..size(s)")
Rev(s) == SubSeq([i \in 1..Len(s) |-> s[Len(s) + 1 - i]], 1, Len(s))

\* The elements of ss are sets of pairs, as is every sequence inside another value.
RECURSIVE Conc(_)
Conc(ss) == IF Len(ss) = 0 THEN <<>> ELSE AsSequence(Head(ss)) \o Conc(Tail(ss))

IsISeq(s, S) == s \in Seq(S) /\ Cardinality(Elements(s)) = Len(s)
IsPerm(s, S) == Elements(s) = S /\ Cardinality(S) = Len(s)

-----------------------------------------------------------------------------
\* Sets to the right of \in. TLC tests membership without listing them, so their parts may be infinite.

Anything == Any
From(a) == {n \in Int : n >= a}

Relations(S, T) == SUBSET (S \X T)
TotalRelations(S, T) == {r \in Relations(S, T) : Dom(r) = S}
SurjectiveRelations(S, T) == {r \in Relations(S, T) : Ran(r) = T}
TotalSurjectiveRelations(S, T) == {r \in TotalRelations(S, T) : Ran(r) = T}
PartialFunctions(S, T) == {r \in Relations(S, T) : IsFunction(r)}
TotalFunctions(S, T) == {r \in TotalRelations(S, T) : IsFunction(r)}
PartialSurjections(S, T) == {r \in SurjectiveRelations(S, T) : IsFunction(r)}
TotalSurjections(S, T) == {r \in TotalSurjectiveRelations(S, T) : IsFunction(r)}
PartialInjections(S, T) == {r \in Relations(S, T) : IsInjection(r)}
TotalInjections(S, T) == {r \in TotalRelations(S, T) : IsInjection(r)}
PartialBijections(S, T) == {r \in SurjectiveRelations(S, T) : IsInjection(r)}
TotalBijections(S, T) == {r \in TotalSurjectiveRelations(S, T) : IsInjection(r)}

-----------------------------------------------------------------------------
\* Sets to choose from, made without going through every relation.

AllTotalFunctions(S, T) == {Pairs(f) : f \in [S -> T]}
AllPartialFunctions(S, T) == UNION {AllTotalFunctions(D, T) : D \in SUBSET S}

RECURSIVE AllTotalInjections(_, _)
AllTotalInjections(S, T) ==
  IF S = {} THEN {{}}
  ELSE IF Cardinality(S) > Cardinality(T) THEN {}
  ELSE LET x == CHOOSE z \in S : TRUE
       IN UNION {{f \cup {<<x, y>>} : f \in AllTotalInjections(S \ {x}, T \ {y})} : y \in T}
AllPartialInjections(S, T) == UNION {AllTotalInjections(D, T) : D \in SUBSET S}
Onto(F, T) == {f \in F : Ran(f) = T}

AllSeqOfSize(S, n) == IF n < 0 THEN {} ELSE {SubSeq(s, 1, n) : s \in [1..n -> S]}
AllISeqOfSize(S, n) == IF n < 0 THEN {} ELSE {AsSequence(f) : f \in AllTotalInjections(1..n, S)}
AllISeq(S) == UNION {AllISeqOfSize(S, n) : n \in 0..Cardinality(S)}
AllPerm(S) == AllISeqOfSize(S, Cardinality(S))
=============================================================================
