use std::sync::atomic::{AtomicBool, Ordering};

/// An allowance of work. The unit is about a nanosecond, but it is counted and not measured.
pub(crate) struct Work<'a> {
    left: u64,
    interrupt: &'a AtomicBool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    Spent,
    Interrupted,
}

impl<'a> Work<'a> {
    pub const UNLIMITED: u64 = u64::MAX;

    pub fn new(allowance: u64, interrupt: &'a AtomicBool) -> Work<'a> {
        Work { left: allowance, interrupt }
    }

    /// Another allowance, which obeys the same interrupt.
    pub fn separate(&self, allowance: u64) -> Work<'a> {
        Work::new(allowance, self.interrupt)
    }

    #[inline]
    pub fn spend(&mut self, amount: usize) -> Result<(), Halt> {
        if self.interrupt.load(Ordering::Relaxed) {
            return Err(Halt::Interrupted);
        }
        self.left = self.left.checked_sub(amount as u64).ok_or(Halt::Spent)?;
        Ok(())
    }
}

/// The result of an attempt that may run out of work.
pub(crate) fn unless_spent<T>(attempt: Result<T, Halt>) -> Result<Option<T>, Halt> {
    match attempt {
        Err(Halt::Spent) => Ok(None),
        other => other.map(Some),
    }
}
