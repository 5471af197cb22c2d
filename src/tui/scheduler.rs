//! Chooses the next job for the worker thread.
//!
//! At most one job is submitted at a time, and when it finishes, the next job is chosen from those
//! that the current screen needs. Repeated requests are therefore coalesced, and a job that no
//! screen needs any more never starts.

use std::{
    sync::mpsc::{self, Receiver, Sender},
    time::Instant,
};

use super::{
    event_loop::LoopEvent,
    session::Session,
    worker::{Job, JobRequest, Worker},
};

pub(super) struct JobScheduler {
    worker: Worker,
    /// The channel on which the worker thread and the input thread wake the UI thread.
    event_sender: Sender<LoopEvent>,
    event_receiver: Receiver<LoopEvent>,
    is_job_running: bool,
    is_staleness_check_requested: bool,
    /// Whether the idle timeout has elapsed since the last input event.
    is_user_idle: bool,
}

impl JobScheduler {
    /// Starts the worker thread.
    pub fn spawn() -> Self {
        let (event_sender, event_receiver) = mpsc::channel();
        let job_sender = event_sender.clone();
        let worker = Worker::spawn(move |finished_job| {
            // The receiver is dropped when the wizard exits.
            job_sender.send(LoopEvent::JobFinished(finished_job)).ok();
        });
        Self {
            worker,
            event_sender,
            event_receiver,
            is_job_running: false,
            is_staleness_check_requested: false,
            is_user_idle: false,
        }
    }

    pub fn event_sender(&self) -> &Sender<LoopEvent> {
        &self.event_sender
    }

    /// Blocks until the next event. Returns `None` if `deadline` passes first.
    pub fn receive_event(&self, deadline: Option<Instant>) -> Option<LoopEvent> {
        match deadline {
            Some(deadline) => {
                let timeout = deadline.saturating_duration_since(Instant::now());
                self.event_receiver.recv_timeout(timeout).ok()
            }
            None => self.event_receiver.recv().ok(),
        }
    }

    pub fn is_job_running(&self) -> bool {
        self.is_job_running
    }

    pub fn mark_job_finished(&mut self) {
        self.is_job_running = false;
    }

    pub fn mark_user_active(&mut self) {
        self.is_user_idle = false;
    }

    pub fn mark_user_idle(&mut self) {
        self.is_user_idle = true;
    }

    pub fn request_staleness_check(&mut self) {
        self.is_staleness_check_requested = true;
    }

    /// Submits the most urgent job, unless one is running. `needed_jobs` lists the jobs of the
    /// visible screens, most urgent first.
    pub fn submit_next_job(&mut self, needed_jobs: Vec<Job>, session: &Session) {
        if self.is_job_running {
            return;
        }
        let Some(job) = self.take_next_job(needed_jobs, session) else { return };
        self.is_job_running = true;
        self.worker.submit_job(JobRequest {
            job,
            project: session.project().clone(),
            revision: session.completed_jobs.revision(),
        });
    }

    fn take_next_job(&mut self, needed_jobs: Vec<Job>, session: &Session) -> Option<Job> {
        // A search of the git log can take seconds and cannot be cancelled, so it runs last, and
        // only while the user is idle, not on every cursor movement.
        let (deferred_jobs, urgent_jobs): (Vec<Job>, Vec<Job>) = needed_jobs
            .into_iter()
            .filter(|job| !session.is_job_complete(job))
            .partition(|job| matches!(job, Job::Authorship { .. }));
        if let Some(job) = urgent_jobs.into_iter().next() {
            return Some(job);
        }
        if std::mem::take(&mut self.is_staleness_check_requested) {
            return Some(Job::StalenessCheck);
        }
        if self.is_user_idle { deferred_jobs.into_iter().next() } else { None }
    }
}
