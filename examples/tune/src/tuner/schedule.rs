//! What a task's next evaluation is for: a repeat, a promotion or a new configuration, and at which level.

use super::Tuner;
use crate::Values;
use crate::ranking::best_of;
use crate::search::{Step, Tried, step};

pub(super) enum Turn {
    New,
    Promotion(Values),
    Repeat(Values),
}

impl Tuner {
    /// For a task with this many evaluations made or under way.
    pub(super) fn turn(&self, task: usize, made: usize) -> (usize, Turn) {
        let repeats = self.problem.repeats;
        let left = self.settings.budget - made;
        if let Some((level, parameters)) = (repeats > 1).then(|| self.repeat(task, left)).flatten() {
            return (level, Turn::Repeat(parameters.clone()));
        }
        let levels = self.index.goals[task].len();
        let (level, promoted) = match &self.problem.fidelity {
            None => (0, None),
            // A last configuration at a lower level could not be the best.
            Some(_) if left < 2 * repeats => (0, (1..levels).find_map(|from| self.promoted(task, from, 0))),
            Some(fidelity) => {
                match step(made / repeats, self.settings.budget / repeats, levels, fidelity.eta) {
                    Step::New(level) => (level, None),
                    Step::Promote(level) => (level, self.promoted(task, level + 1, level)),
                }
            }
        };
        (level, promoted.map_or(Turn::New, Turn::Promotion))
    }

    /// The best configuration if it lacks repeats, or else the latest. The best also takes what is too little for a new one.
    fn repeat(&self, task: usize, left: usize) -> Option<(usize, &Values)> {
        let goals = &self.index.goals[task];
        let records = self.history.records();
        let best = best_of(goals[0].tally.candidates(records), self.problem.first_loss());
        let best = best.map(|record| (0, &record.parameters));
        let under_way = self.pending.iter().rfind(|trial| trial.goal[0] == task);
        let under_way = under_way.map(|trial| (trial.goal[1], &trial.parameters));
        let latest =
            goals.iter().enumerate().filter_map(|(level, goal)| Some((goal.tally.latest?, level))).max();
        let latest = latest.and_then(|(place, level)| {
            let goal = &goals[level];
            let median = goal.tally.median(records, &records[place]);
            let is_open = median.failure.is_none() && self.allows(&goal.task, &median.parameters);
            is_open.then_some((level, &median.parameters))
        });
        // Of several jobs, another may end between this one's result and the next question.
        let newest = self.newest.get(&task).map(|(level, parameters)| (*level, parameters));
        let newest =
            newest.filter(|&(level, parameters)| goals[level].tally.has_succeeded(records, parameters));
        let lacks = |&(level, parameters): &(usize, &Values)| {
            self.tried([task, level]).count(parameters) < self.problem.repeats
        };
        [best, under_way, latest, newest]
            .into_iter()
            .flatten()
            .find(lacks)
            .or(best.filter(|_| left < self.problem.repeats))
    }

    /// The best configuration at one level that has not been at another.
    fn promoted(&self, task: usize, from: usize, to: usize) -> Option<Values> {
        let goals = &self.index.goals[task];
        let tried = self.tried([task, to]);
        let open = goals[from].tally.candidates(self.history.records()).filter(|record| {
            tried.count(&record.parameters) == 0
                && self.constraints.allow(&goals[to].task, &record.parameters)
        });
        best_of(open, self.problem.first_loss()).map(|record| record.parameters.clone())
    }

    fn tried(&self, goal @ [task, level]: [usize; 2]) -> Tried<'_> {
        Tried {
            measured: &self.index.goals[task][level].tally.counts,
            pending: super::under_way(&self.pending, goal),
        }
    }
}
