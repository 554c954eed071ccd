//! Each command of bcheck, from sources to a report. Internal to bcheck.
