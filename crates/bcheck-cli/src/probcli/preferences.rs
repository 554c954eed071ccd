use super::flags::Request;

/// Those that loading reads, as it does a `SET_PREF_` definition.
const OF_THE_MODEL: &str = "ALLOW_LOCAL_OPERATION_CALLS ALLOW_NEW_OPERATIONS_IN_REFINEMENT \
    ALLOW_SIMULTANEOUS_ASSIGNMENTS DEFAULT_SETSIZE MAXINT MININT REQUIRE_OUTPUT_ASSIGNMENT";

/// Those that cut ProB's search short.
const LIMITS: &str = "MAX_INITIALISATIONS MAX_INITIALIZATIONS MAX_OPERATIONS TIME_OUT";

/// Those that change only how ProB works or what it displays. One that ends in `_` stands for all that start so.
const TUNING: &str = "ALLOW_INCOMPLETE_SETUP_CONSTANTS ALLOW_REALS BBRESULTS CHR CLPFD COMPRESSION CSE CSE_ \
    DATA_VALIDATION DISPROVER_MODE DOT DOT_ DOUBLE_EVALUATION EXPAND_ FORGET_STATE_SPACE IGNORE_HASH_COLLISIONS \
    JVM_ KODKOD KODKOD_ MAX_DISPLAY_SET MEMOIZE_FUNCTIONS NORMALIZE_AST OPERATION_REUSE OPTIMIZE_AST \
    PARTITION_PROPERTIES PERFORMANCE_INFO PP_ PROFILING_INFO PROOF_INFO RANDOMISE_ RANDOMISED_RESTART_INIT RECURSIVE \
    SAFETY_MODEL_CHECK SMT SMT_ SOLVER_STRENGTH STATIC_ORDERING STATIC_SYMMETRY_DETECTION STORE_DETAILED_TRANSITION_INFOS \
    SYMBOLIC TK_ TLC_ TRACE_INFO TRACE_UPON_ERROR TRY_FIND_ABORT USE_RECORD_CONSTRUCTION WARN_ WD_ANALYSIS";

pub fn set(request: &mut Request, written: &str, value: &str) -> Result<(), String> {
    let name = written.to_uppercase();
    let is_in = |list: &str| {
        list.split_whitespace().any(|known| known == name || known.ends_with('_') && name.starts_with(known))
    };
    match (name.as_str(), value.to_lowercase().as_str()) {
        ("SYMMETRY_MODE", "off") => request.shared.symmetry = false,
        ("SYMMETRY_MODE", "flood" | "hash" | "nauty" | "canon") => request.shared.symmetry = true,
        ("SYMMETRY_MODE", _) => return Err(format!("SYMMETRY_MODE is off, flood, hash or nauty, not `{value}`")),
        _ if is_in(OF_THE_MODEL) => request.preferences.push((name, value.to_owned())),
        _ if is_in(LIMITS) => request.notes.push(format!("{name} has no effect: bcheck computes every transition")),
        _ if is_in(TUNING) => request.notes.push(format!("{name} has no effect: it only tunes ProB")),
        _ => return Err(format!("the preference {written} is not supported, and might change the result")),
    }
    Ok(())
}

pub fn set_group(request: &mut Request, group: &str, choice: &str) -> Result<(), String> {
    match (group, choice) {
        ("model_check", "unlimited") | ("time_out", "disable_time_out") => Ok(()),
        ("integer", "int32") => {
            set(request, "MININT", &i32::MIN.to_string())?;
            set(request, "MAXINT", &i32::MAX.to_string())
        }
        _ => Err(format!("-pref_group {group} {choice} is not supported")),
    }
}
