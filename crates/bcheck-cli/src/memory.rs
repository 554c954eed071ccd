use bcheck_engine::Options;
use sysinfo::{MemoryRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// The limits on this process's memory, in bytes. The system is asked on first need, which a short run never has.
pub struct Memory {
    system: Option<System>,
    /// Unless the user chose one, it is most of what the computer and the container have free.
    resident_limit: Option<u64>,
    /// From `ulimit -v` or `ulimit -d`, which also count what is reserved and never touched, such as stacks.
    address_limit: u64,
}

impl Memory {
    pub fn new(chosen: Option<u64>) -> Memory {
        Memory { system: None, resident_limit: chosen, address_limit: address_limit() }
    }

    /// Cuts threads, stacks and arenas down to what fits.
    pub fn fit(&self, options: &mut Options) {
        let bytes = |limit: u64| usize::try_from(limit).unwrap_or(usize::MAX);
        let for_stacks = bytes(self.address_limit / 3);
        options.stack_bytes = options.stack_bytes.min(for_stacks);
        // The command's own thread keeps its stack while those of a pool work.
        options.threads = options.threads.min((for_stacks / options.stack_bytes.max(1)).saturating_sub(1)).max(1);
        let for_arenas = bytes(self.resident_limit.unwrap_or(u64::MAX) / 2).min(bytes(self.address_limit / 8));
        options.arena_bytes = options.arena_bytes.min(for_arenas / options.threads);
    }

    /// How much the process holds now.
    pub fn in_use() -> Option<u64> {
        Some(usage(&mut System::new().ok()?, sysinfo::get_current_pid().ok()?)?.0)
    }

    /// How much more the process may take; `None` on a system that does not tell.
    pub fn headroom(&mut self) -> Option<u64> {
        let system = match &mut self.system {
            Some(system) => system,
            unasked => unasked.insert(System::new().ok()?),
        };
        let own = sysinfo::get_current_pid().ok()?;
        let (resident, reserved) = usage(system, own)?;
        let resident_limit = *self.resident_limit.get_or_insert_with(|| {
            system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
            let container = system.process(own).and_then(|process| process.cgroup_limits());
            // The container's own figure for free memory leaves out the file cache, which gives way on demand.
            let container = container.map(|limits| limits.total_memory.saturating_sub(limits.rss));
            let known = [Some(system.available_memory()), container].into_iter().flatten().filter(|free| *free > 0);
            known.min().map_or(u64::MAX, |free| resident + free / 8 * 7)
        });
        // Past this limit an allocation fails outright, so the run must stop well short of it.
        let addresses = (self.address_limit / 8 * 7).saturating_sub(reserved);
        Some(resident_limit.saturating_sub(resident).min(addresses))
    }
}

/// The resident and the reserved bytes of a process.
fn usage(system: &mut System, process: Pid) -> Option<(u64, u64)> {
    let memory_only = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, memory_only);
    system.process(process).map(|process| (process.memory(), process.virtual_memory()))
}

#[cfg(unix)]
fn address_limit() -> u64 {
    use rlimit::Resource;
    // macOS accepts these limits but does not enforce them, and every process there reserves hundreds of gigabytes.
    let enforced = [Resource::AS, Resource::DATA].into_iter().filter(|_| !cfg!(target_os = "macos"));
    enforced.filter_map(|resource| resource.get_soft().ok()).min().unwrap_or(u64::MAX)
}

#[cfg(not(unix))]
fn address_limit() -> u64 {
    u64::MAX
}
