use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::Mutex;

/// The calling thread and a pool of others.
pub(crate) struct Team {
    pool: ThreadPool,
}

impl Team {
    /// `None` if the system will not start that many threads.
    pub fn start(threads: usize, stack_bytes: usize) -> Option<Team> {
        let pool = ThreadPoolBuilder::new().num_threads(threads - 1).stack_size(stack_bytes).build().ok()?;
        Some(Team { pool })
    }

    /// Hands out the jobs in order, each to the first of the members that is free. There is one member a thread.
    pub fn share_among<M: Send, J>(
        &self,
        members: &mut [M],
        jobs: impl Iterator<Item = J> + Send,
        work: impl Fn(&mut M, J) + Sync,
    ) {
        let jobs = Mutex::new(jobs);
        let next = || jobs.lock().expect("no thread panics while it takes a job").next();
        let serve = |member: &mut M| std::iter::from_fn(next).for_each(|job| work(member, job));
        let (own, others) = members.split_first_mut().expect("the calling thread is a member");
        self.pool.in_place_scope(|scope| {
            for member in others {
                scope.spawn(|_| serve(member));
            }
            serve(own);
        });
    }

    pub fn share<J>(&self, jobs: impl Iterator<Item = J> + Send, work: impl Fn(J) + Sync) {
        self.share_among(&mut vec![(); self.pool.current_num_threads() + 1], jobs, |(), job| work(job));
    }
}
