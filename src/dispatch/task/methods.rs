//! Starting a task, and `tasks/get`, `tasks/update` and `tasks/cancel`.

use super::{Records, Runner, StoredCall, Task, TaskOptions};
use crate::dispatch::pipeline::Job;
use crate::dispatch::{Definition, Exchange, Failure, Host, Outcome, Verdict, Waiting};
use crate::protocol::extension::TASKS;
use crate::protocol::reply::{OpenResult, Reply};
use crate::protocol::{Error, Method, excerpt, random_id};
use crate::store::unix_millis;

impl<H: Host> Job<'_, H> {
    /// `options`, if this call is to become a task. Where nothing could run it later, it runs now.
    #[inline(never)]
    pub(in crate::dispatch) fn plan_task(&self, options: TaskOptions) -> Result<Option<TaskOptions>, Error> {
        if self.request.accepts_tasks() {
            let has_runner = self.host.task_runner().is_some() || self.peer.runs_tasks();
            return Ok((has_runner && !self.peer.is_task()).then_some(options));
        }
        if !options.is_required {
            return Ok(None);
        }
        let missing = Error::missing_extension("This tool runs only as a task, so it", TASKS);
        Err(if self.request.address.dialect.is_stateless() { missing } else { Error::refused(400, &*missing.message) })
    }

    #[inline(never)]
    pub(in crate::dispatch) fn start_task(
        &self,
        tool: &H::Definition,
        options: &TaskOptions,
        exchange: Exchange,
    ) -> Result<Outcome, Failure> {
        let (id, now, records) = (random_id(), unix_millis(), Records::of(self.config));
        let caller = self.principal.map(|principal| self.host.identity(principal)).transpose()?;
        let call = StoredCall::of(self.request, caller, self.host.capture()?).seal(self.config, &id)?;
        let scopes = tool.rule().map(|rule| rule.scope_names()).unwrap_or_default();
        let task = Task::new(options, self.principal, scopes, Waiting::new(String::new(), exchange, 0), now)
            .at(self.host.place()?.as_deref());
        records.add(&id, &task, &call)?;
        // The client is told that the call failed, so it must not run after all.
        self.offer(&id).inspect_err(|_| _ = records.update(&id, Task::cancel))?;
        self.note_verdict(Verdict::Task);
        let mut result = OpenResult::new(self.request.address).of_type("task");
        task.write(&mut result.out, &id, now);
        Ok(Outcome::Reply(result.finish(&self.config.info)))
    }

    fn offer(&self, id: &str) -> Result<(), Failure> {
        match self.host.task_runner() {
            Some(_) => self.host.offer_task(id, self.principal),
            None => Ok(self.peer.offer_task(id)?),
        }
    }

    #[inline(never)]
    pub(in crate::dispatch) fn attend_task(&self) -> Result<Reply, Failure> {
        let request = self.request;
        if !request.accepts_tasks() {
            return Err(Error::missing_extension(&format!("The method {}", request.method_name), TASKS).into());
        }
        let (id, remembers) = (request.required_target()?, self.host.task_runner() == Some(Runner::Queue));
        let unknown = || Error::invalid_params(format!("The task {} does not exist, or has expired.", excerpt(id)));
        let credentials = request
            .headers
            .filter(|_| request.method == Method::UpdateTask)
            .and_then(|headers| headers.get("authorization"));
        let place = self.host.place()?;
        let attend = |task: &mut Task, now| {
            if !task.belongs_to(self.principal, place.as_deref()) {
                return Err(unknown());
            }
            if !task
                .scopes()
                .iter()
                .all(|scope| self.principal.is_some_and(|caller| caller.has_scope(scope.as_bytes())))
            {
                return Err(Error::lacks_scopes(task.scopes().to_vec()));
            }
            task.settle(now);
            match (request.method, request.responses) {
                (Method::UpdateTask, Some(responses)) => task.answer(responses, credentials.as_deref(), now),
                (Method::CancelTask, _) => task.cancel(now),
                _ => {}
            }
            Ok(task.take_offer(remembers, now))
        };
        let (task, is_due) = Records::of(self.config).update(id, attend)?.ok_or_else(unknown)?;
        if is_due? && let Err(failure) = self.offer(id) {
            // It is logged, and a later poll offers the task again.
            self.tell(failure);
        }
        let mut result = OpenResult::complete(request.address);
        if request.method == Method::GetTask {
            task.write(&mut result.out, id, unix_millis());
        }
        Ok(result.finish(&self.config.info))
    }
}
