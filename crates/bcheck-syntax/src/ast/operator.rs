macro_rules! operators {
    ($($name:ident $spelling:literal,)*) => {
        /// An operator as B writes it. `Minus` and `Times` are on numbers or on sets, as the types will say.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Operator {
            $(#[doc = concat!("`", $spelling, "`")] $name,)*
        }

        impl Operator {
            pub fn spelling(self) -> &'static str {
                match self {
                    $(Operator::$name => $spelling,)*
                }
            }
        }
    };
}

operators! {
    // No operand.
    True "TRUE",
    False "FALSE",
    Truth "btrue",
    Falsity "bfalse",
    Bool "BOOL",
    Integer "INTEGER",
    Natural "NATURAL",
    Natural1 "NATURAL1",
    Int "INT",
    Nat "NAT",
    Nat1 "NAT1",
    MaxInt "MAXINT",
    MinInt "MININT",
    Strings "STRING",
    Reals "REAL",
    Floats "FLOAT",
    Successor "succ",
    Predecessor "pred",
    FirstProjection "@prj1",
    SecondProjection "@prj2",

    // Any number of operands: `&` and `or` have two or more, `@partition` one or more.
    And "&",
    Or "or",
    SetOf "{}",
    SequenceOf "[]",
    Partition "@partition",

    // One operand.
    Not "not",
    Negate "-",
    Inverse "~",
    BoolOf "bool",
    Finite "@finite",
    Card "card",
    Min "min",
    Max "max",
    Pow "POW",
    Pow1 "POW1",
    Fin "FIN",
    Fin1 "FIN1",
    UnionAll "union",
    IntersectionAll "inter",
    Domain "dom",
    Range "ran",
    Identity "id",
    Closure "closure",
    Closure1 "closure1",
    Fnc "fnc",
    Rel "rel",
    Seq "seq",
    Seq1 "seq1",
    Iseq "iseq",
    Iseq1 "iseq1",
    Perm "perm",
    Size "size",
    First "first",
    Last "last",
    Front "front",
    Tail "tail",
    Reverse "rev",
    ConcatAll "conc",
    ToReal "real",
    Floor "floor",
    Ceiling "ceiling",

    // One operand, a pair, or two operands, sets.
    Prj1 "prj1",
    Prj2 "prj2",

    // Two operands. `∋`, `⊇` and their kin come as `:`, `<:` and theirs, with the sides swapped; so `∘` comes as `;`.
    Implies "=>",
    Equivalent "<=>",
    Equal "=",
    NotEqual "/=",
    Member ":",
    NotMember "/:",
    Subset "<:",
    NotSubset "/<:",
    ProperSubset "<<:",
    NotProperSubset "/<<:",
    Less "<",
    LessEqual "<=",
    Greater ">",
    GreaterEqual ">=",
    OfType "⦂",
    Relations "<->",
    TotalRelations "<<->",
    SurjectiveRelations "<->>",
    TotalSurjectiveRelations "<<->>",
    PartialFunctions "+->",
    TotalFunctions "-->",
    PartialInjections ">+>",
    TotalInjections ">->",
    PartialSurjections "+->>",
    TotalSurjections "-->>",
    PartialBijections ">+>>",
    TotalBijections ">->>",
    Pair "|->",
    Union "\\/",
    Intersection "/\\",
    Override "<+",
    DirectProduct "><",
    DomainRestriction "<|",
    DomainSubtraction "<<|",
    RangeRestriction "|>",
    RangeSubtraction "|>>",
    Concat "^",
    Prepend "->",
    Append "<-",
    Take "/|\\",
    Drop "\\|/",
    Interval "..",
    Plus "+",
    Minus "-",
    SetMinus "\\",
    Times "*",
    CartesianProduct "×",
    Divide "/",
    Modulo "mod",
    Power "**",
    Composition ";",
    ParallelProduct "||",
    Image "[ ]",
    Iterate "iterate",
}
