//! The declarations of the standard library, under the names of ProB's files. `bcheck-eval` has the code.
use crate::Builtin;
use rustc_hash::FxHashSet;
use std::fmt::Write;
use std::sync::{LazyLock, Mutex, PoisonError};

/// Each line of a file has names, a colon, the types of their arguments, and after `->` their result: a type, in which
/// `T` stands for any, or `predicate` or `substitution`. The names after a `!` are declared, but do not run.
const FILES: [(&str, &str); 15] = [
    (
        "LibraryIO.def",
        "printf tprintf: STRING, T -> predicate
        observe tobserve: T -> predicate
        TRACE: BOOL -> predicate
        PRINT PRINT_BT: T -> substitution
        PRINTF: STRING, T -> substitution
        DEBUG_PRINT_STATE: STRING -> substitution
        vprintf: STRING, T -> T
        TO_STRING: T -> STRING
        ENUMERATE: T -> predicate
        !fprintf: STRING, STRING, T -> predicate
        !FPRINTF: STRING, STRING, T -> substitution
        !fvprintf: STRING, STRING, T -> T
        !TIME GET_CODE: STRING -> INTEGER
        !TIMESTAMP_INFO: STRING, INTEGER -> INTEGER
        !TIMESTAMP: INTEGER, INTEGER, INTEGER, INTEGER, INTEGER, INTEGER -> INTEGER
        !GET_INFO READ_LINE READ_FILE_AS_STRING: STRING -> STRING
        !READ_FILE_AS_STRINGS: STRING -> seq(STRING)
        !CURRENT_FILE_POSITION: STRING, STRING -> INTEGER
        !SET_PREF: STRING, STRING -> predicate
        !EOF: STRING -> predicate
        !EOF_STDIN: -> predicate
        !SEE SEEN: STRING -> substitution
        !ADD_ERROR: STRING, T -> substitution
        !ARGV: INTEGER -> STRING
        !ARGC CPUTIME WALLTIME DELTA_WALLTIME GET_CODE_STDIN: -> INTEGER",
    ),
    ("CHOOSE.def", "CHOOSE MU: POW(T) -> T"),
    ("SORT.def", "SORT: POW(T) -> seq(T)\nSQUASH: seq(T) -> seq(T)"),
    (
        "LibraryStrings.def",
        "STRING_LENGTH STRING_TO_INT: STRING -> INTEGER
        STRING_APPEND: STRING, STRING -> STRING
        STRING_CONC: seq(STRING) -> STRING
        STRING_REV STRING_TO_UPPER STRING_TO_LOWER: STRING -> STRING
        STRING_SPLIT: STRING, STRING -> seq(STRING)
        STRING_JOIN: seq(STRING), STRING -> STRING
        STRING_CHARS: STRING -> seq(STRING)
        STRING_CODES: STRING -> seq(INTEGER)
        CODES_TO_STRING: seq(INTEGER) -> STRING
        STRING_REPLACE: STRING, STRING, STRING -> STRING
        STRING_PADLEFT: STRING, INTEGER, STRING -> STRING
        SUB_STRING: STRING, INTEGER, INTEGER -> STRING
        STRING_CONTAINS_STRING: STRING, STRING -> BOOL
        STRING_EQUAL_CASE_INSENSITIVE: STRING, STRING -> predicate
        STRING_IS_INT STRING_IS_DECIMAL STRING_IS_NUMBER STRING_IS_ALPHANUMERIC: STRING -> predicate
        GET_STRING_IS_INT: STRING -> BOOL
        INT_TO_STRING INT_TO_HEX_STRING: INTEGER -> STRING
        INT_TO_DEC_STRING: INTEGER, INTEGER -> STRING
        DEC_STRING_TO_INT: STRING, INTEGER -> INTEGER
        TO_STRING: T -> STRING
        FORMAT_TO_STRING: STRING, seq(T) -> STRING
        STRING_TO_ENUM: STRING -> T",
    ),
    (
        "LibraryMath.def",
        "ABS SIGN FACTORIAL SQRT MSB SIN COS TAN: INTEGER -> INTEGER
        GCD LCM FDIV CDIV SINx COSx TANx: INTEGER, INTEGER -> INTEGER
        LOGx: INTEGER, INTEGER, INTEGER -> INTEGER",
    ),
    ("LibraryBits.def", "BNOT: INTEGER -> INTEGER\nBAND BOR BXOR BLSHIFT BRSHIFT: INTEGER, INTEGER -> INTEGER"),
    (
        "LibraryReals.def",
        "RPI REULER: -> REAL
        RABS RSQRT REXP RLOGe RSIN RCOS RTAN RASIN RACOS RATAN: REAL -> REAL
        RADD RSUB RMUL RDIV RPOW RLOG RMIN RMAX: REAL, REAL -> REAL",
    ),
    (
        "LibraryProB.def",
        "FORCE SYMBOLIC: T -> T
        ENUMERATE DO_NOT_ENUMERATE: T -> predicate
        ASSERT_TRUE: BOOL, STRING -> predicate
        ASSERT_EXPR: BOOL, STRING, T -> T",
    ),
    (
        "LibraryRandom.def",
        "!RANDOM: INTEGER, INTEGER -> INTEGER\n!random_element: POW(T) -> T\n!random_subset: POW(T) -> POW(T)",
    ),
    (
        "LibraryMeta.def",
        "!PROB_INFO_STR GET_PREF: STRING -> STRING\n!PROB_STATISTICS: STRING -> INTEGER\n!HISTORY: -> seq(STRING)",
    ),
    (
        "LibraryRegex.def",
        "!REGEX_MATCH: STRING, STRING -> predicate
        !IS_REGEX: STRING -> predicate
        !REGEX_REPLACE: STRING, STRING, STRING -> STRING
        !REGEX_SEARCH_STR: STRING, STRING -> STRING
        !REGEX_SEARCH_ALL: STRING, STRING -> seq(STRING)",
    ),
    ("LibraryHash.def", "!HASH: T -> INTEGER\n!SHA_HASH: T -> seq(INTEGER)\n!SHA_HASH_HEX: T -> STRING"),
    ("LibraryCSV.def", "!READ_CSV_STRINGS: STRING -> seq(seq(STRING))"),
    ("LibraryXML.def", "!READ_XML: STRING, STRING -> seq(T)"),
    ("LibraryFiles.def", "!FILE_EXISTS DIRECTORY_EXISTS: STRING -> predicate"),
];

/// The machines for SEES: each constant is a function of the library.
const MACHINES: [(&str, &str); 2] = [
    (
        "LibraryStrings",
        "length=STRING_LENGTH append=STRING_APPEND split=STRING_SPLIT join=STRING_JOIN chars=STRING_CHARS \
         codes=STRING_CODES str2int=STRING_TO_INT int2str=INT_TO_STRING",
    ),
    ("LibraryMath", "abs=ABS gcd=GCD msb=MSB sin=SIN cos=COS tan=TAN sinx=SINx cosx=COSx tanx=TANx logx=LOGx"),
];

struct Declaration {
    file: &'static str,
    name: &'static str,
    arguments: &'static str,
    result: &'static str,
    runs: bool,
}

fn declarations() -> &'static [Declaration] {
    static ALL: LazyLock<Vec<Declaration>> = LazyLock::new(|| {
        let mut all = Vec::new();
        for (file, line) in FILES.iter().flat_map(|(file, text)| text.lines().map(move |line| (*file, line.trim()))) {
            let (names, types) = line.split_once(':').expect("each line has a colon");
            let (arguments, result) = types.split_once("-> ").expect("each line has an arrow");
            let (arguments, runs) = (arguments.trim(), !names.starts_with('!'));
            all.extend(names.trim_start_matches('!').split(' ').map(|name| Declaration {
                file,
                name,
                arguments,
                result,
                runs,
            }));
        }
        all
    });
    &ALL
}

fn declaration(name: &str) -> Option<&'static Declaration> {
    declarations().iter().find(|declaration| declaration.name == name)
}

impl Declaration {
    /// The name and the type of each argument.
    fn parameters(&self) -> (Vec<String>, Vec<&'static str>) {
        self.arguments.split_terminator(", ").zip('a'..).map(|(ty, name)| (name.to_string(), ty)).unzip()
    }

    /// Two definitions, in ProB's convention: the type, and a stand-in that is never evaluated.
    fn write(&self, out: &mut String) -> std::fmt::Result {
        let (name, result) = (self.name, self.result);
        let (parameters, types) = self.parameters();
        let (kind, ty, stand_in) = match result {
            "predicate" if types.is_empty() => ("PREDICATE", "BOOL".into(), "btrue"),
            "predicate" => ("PREDICATE", types.join("*"), "btrue"),
            "substitution" => ("SUBSTITUTION", types.join("*"), "skip"),
            _ if types.is_empty() => ("FUNCTION", result.into(), "0"),
            _ => ("FUNCTION", format!("{} --> {result}", types.join("*")), "0"),
        };
        let parameters = if types.is_empty() { String::new() } else { format!("({})", parameters.join(",")) };
        writeln!(out, "  EXTERNAL_{kind}_{name}(T) == {ty};\n  {name}{parameters} == {stand_in};")
    }
}

/// The text of a definition file with the declarations that `wanted` picks by their file, name and whether they run.
pub(crate) fn definitions(mut wanted: impl FnMut(&str, &'static str, bool) -> bool) -> Option<String> {
    let mut text = String::new();
    for declaration in declarations().iter().filter(|one| wanted(one.file, one.name, one.runs)) {
        declaration.write(&mut text).ok()?;
    }
    (!text.is_empty()).then(|| format!("DEFINITIONS\n{text}"))
}

pub(crate) fn has_file(name: &str) -> bool {
    FILES.iter().any(|(file, _)| *file == name)
}

/// The text of a machine of the library.
pub(crate) fn machine(name: &str) -> Option<String> {
    let (_, wrappers) = MACHINES.iter().find(|(machine, _)| *machine == name)?;
    let (mut constants, mut equations) = (Vec::new(), Vec::new());
    for (constant, function) in wrappers.split(' ').filter_map(|wrapper| wrapper.split_once('=')) {
        let (parameters, types) = declaration(function)?.parameters();
        let typing: Vec<_> = parameters.iter().zip(types).map(|(name, ty)| format!("{name}_ : {ty}")).collect();
        let list = parameters.join("_,") + "_";
        constants.push(constant);
        equations.push(format!("{constant} = %({list}).({} | {function}({list}))", typing.join(" & ")));
    }
    let (constants, equations) = (constants.join(", "), equations.join(" &\n  "));
    Some(format!(
        "MACHINE {name}\nDEFINITIONS \"{name}.def\"\nABSTRACT_CONSTANTS {constants}\nPROPERTIES\n  {equations}\nEND\n"
    ))
}

pub(crate) fn file_of(name: &str) -> Option<&'static str> {
    declaration(name).map(|declaration| declaration.file)
}

pub(crate) fn runs(name: &str) -> bool {
    declaration(name).is_some_and(|declaration| declaration.runs)
}

/// A name that the library lacks is kept for the life of the process, once, so that a run can report it.
pub(crate) fn builtin(name: &str) -> Builtin {
    static FOREIGN: LazyLock<Mutex<FxHashSet<&'static str>>> = LazyLock::new(Mutex::default);
    if let Some(declaration) = declaration(name) {
        return Builtin(declaration.name);
    }
    let mut foreign = FOREIGN.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = foreign.get(name).copied().unwrap_or_else(|| String::from(name).leak());
    foreign.insert(kept);
    Builtin(kept)
}
