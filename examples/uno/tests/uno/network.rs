//! Gradients and steps.

use einkorn::distributed::Communicator;
use einkorn::prelude::*;
use einkorn::random::Philox;
use einkorn_test_support::spaces;
use einkorn_uno::{
    Architecture, Dataset, Model, Optimiser, Predictor, Query, Result, Schedule, Setting, Synthetic, Trainer,
    Training,
};

use crate::samples::tiny;

const SETTINGS: [Setting; 3] = [Setting::Pairs, Setting::Single, Setting::Auc];

#[test]
fn the_parameter_counts_are_candles() -> Result<()> {
    let count = |setting| Architecture::new(setting, [942, 5270, 2048]).parameters();
    assert_eq!((count(Setting::Pairs)?, count(Setting::Auc)?), (21_275_001, 16_224_001));
    assert!(Architecture::new(Setting::Pairs, [1, 0, 1]).parameters().is_err());
    let mut huge = Architecture::new(Setting::Pairs, [1 << 20; 3]);
    huge.tower = vec![1 << 20; 64];
    assert!(huge.parameters().unwrap_err().to_string().contains("2^32"));
    Ok(())
}

/// The loss is quadratic in one parameter until a ReLU switches, so a central difference is exact for the most part.
#[test]
fn gradients_agree_with_finite_differences() -> Result<()> {
    for (setting, dropout) in SETTINGS.into_iter().zip([0.0, 0.0, 0.2]).chain([(Setting::Pairs, 0.2)]) {
        let synthetic = Synthetic::small(3).with_responses(20);
        let mut random = Philox::new(5, 0);
        let data = Dataset::synthetic(synthetic, setting)?;
        let features = synthetic.features(setting);
        let mut model = Model::new(&data, tiny(setting, &data), 2)?;
        model
            .parameters_mut()
            .iter_mut()
            .filter(|bias| **bias == 0.0)
            .for_each(|bias| *bias = 0.1 + 0.3 * random.uniform::<f32>());
        let query = |k: u8| {
            let one = Query::new(format!("CELL.{k}"), format!("DRUG.{}", 3 * k), 0.5 + 0.1 * f32::from(k));
            let mut query = if setting == Setting::Pairs && k > 0 {
                one.and(format!("DRUG.{}", k + 7), 1.0)
            } else {
                one
            };
            query.target = Some(1.0 - 0.5 * f32::from(k));
            query
        };
        let queries: Vec<_> = (0..4).map(query).collect();
        let predictor = |space: &AnySpace, model: &Model| {
            Predictor::new(space, model, &features)?.extrapolating().with_dropout(dropout, 4, 0)
        };

        let gradients = spaces()
            .iter()
            .map(|space| predictor(space, &model)?.gradient(&queries))
            .collect::<Result<Vec<_>>>()?;
        let (loss, gradient) = &gradients[0];
        assert_eq!(gradients[1], gradients[0]);
        assert!(
            gradients.iter().all(|other| other.1.iter().zip(gradient).all(|(a, b)| (a - b).abs() < 1e-5))
        );

        // Every parameter near the end is tried, and of the towers' wide first layers some.
        let len = gradient.len();
        let mut tried = 0;
        let mut moving = 0;
        for at in (0..len).filter(|at| at % 7 == 0 || len - at < 200) {
            let error = |step: f32| -> Result<f64> {
                let mut moved = model.clone();
                moved.parameters_mut()[at] += step;
                let predictions = predictor(&Serial::new().into(), &moved)?.predict(&queries)?;
                Ok(predictions
                    .iter()
                    .zip(&queries)
                    .map(|(found, query)| f64::from(found - query.target.unwrap()).powi(2))
                    .sum::<f64>()
                    / 4.0)
            };
            assert!(at > 0 || (error(0.0)? - f64::from(*loss)).abs() < 1e-5);
            let agrees = |step: f32| {
                Ok::<_, einkorn_uno::Error>(
                    ((error(step)? - error(-step)?) / f64::from(2.0 * step) - f64::from(gradient[at])).abs()
                        < 2e-7 / f64::from(step) + 1e-4,
                )
            };
            assert!(
                agrees(4e-3)? || agrees(5e-4)?,
                "{setting:?}: parameter {at} of {len}, whose derivative is {}",
                gradient[at]
            );
            (tried, moving) = (tried + 1, moving + usize::from(gradient[at].abs() > 2e-3));
        }
        assert!(
            4 * moving > tried,
            "{setting:?}: only {moving} of {tried} derivatives are large enough to show"
        );
    }
    Ok(())
}

/// With one response to train on, each step's gradient is known.
#[test]
fn the_optimisers_take_keras_steps() -> Result<()> {
    let folder = crate::tables::folder();
    let growth =
        "CELLNAME\tDRUG_ID\tLOG_CONCENTRATION\tGROWTH\nNCI60.A\tNSC.1\t-1\t50\nNCI60.A\tNSC.2\t-1\t50\n";
    std::fs::write(folder.path().join("rescaled_combined_single_drug_growth"), growth).unwrap();
    let data = Dataset::read(folder.path(), Setting::Single, 1)?;
    let features = einkorn_uno::Features::read(folder.path(), Setting::Single)?;
    for (space, optimiser) in spaces()
        .into_iter()
        .flat_map(|space| [Optimiser::Adam, Optimiser::Adamax].map(|each| (space.clone(), each)))
    {
        let mut training = Training::new(Setting::Single);
        training.optimiser = optimiser;
        let follows = |drug| -> Result<bool> {
            let mut trainer = Trainer::new(
                &Communicator::solo(),
                &space,
                &data,
                Architecture::small(Setting::Single, data.widths()),
                training,
            )?;
            let mut query = Query::new("NCI60.A", drug, 1.0);
            query.target = Some(0.5);
            let mut moments = vec![(0.0, 0.0); trainer.model()?.parameters().len()];
            let mut worst = 0.0_f64;
            for step in 1..4 {
                let before = trainer.model()?;
                let gradient =
                    Predictor::new(&space, &before, &features)?.gradient(std::slice::from_ref(&query))?.1;
                trainer.step()?;
                for (((m, v), g), (old, new)) in moments
                    .iter_mut()
                    .zip(gradient)
                    .zip(before.parameters().iter().zip(trainer.model()?.parameters()))
                {
                    let g = f64::from(g);
                    *m = 0.9 * *m + 0.1 * g;
                    *v = if optimiser == Optimiser::Adam {
                        0.999 * *v + 0.001 * g * g
                    } else {
                        g.abs().max(0.999 * *v)
                    };
                    let scale = if optimiser == Optimiser::Adam {
                        (1.0 - 0.999_f64.powi(step)).sqrt() / (v.sqrt() + 1e-7)
                    } else {
                        1.0 / (*v + 1e-7)
                    };
                    worst = worst
                        .max((f64::from(old - new) - 1e-3 * *m / (1.0 - 0.9_f64.powi(step)) * scale).abs());
                }
            }
            Ok(worst < 1e-6)
        };
        assert_ne!(follows("NSC.1")?, follows("NSC.2")?, "{optimiser:?} on {}", space.info().backend);
    }
    Ok(())
}

#[test]
fn the_rate_ramps_and_then_halves_on_a_plateau() -> Result<()> {
    let data = Dataset::synthetic(Synthetic::small(1).with_responses(10), Setting::Auc)?;
    let mut training = Training::new(Setting::Auc);
    assert_eq!(
        (training.schedule, training.optimiser, training.dropout),
        (Schedule::Plateau, Optimiser::Adamax, 0.1)
    );
    training.rate = 0.011;
    let mut trainer = Trainer::new(
        &Communicator::solo(),
        &Serial::new(),
        &data,
        Architecture::small(Setting::Auc, data.widths()),
        training,
    )?;
    let mut best = f64::INFINITY;
    let mut stale = 0;
    let mut rate = 0.011_f32;
    for number in 0..120_u8 {
        let epoch = trainer.step()?.expect("an epoch is one step");
        let expected = if number < 5 { 0.001 + 0.002 * f32::from(number) } else { rate };
        assert!(
            (epoch.rate / expected - 1.0).abs() < 1e-5,
            "epoch {number} has {} for {expected}",
            epoch.rate
        );
        (best, stale) =
            if epoch.validation.mse < best { (epoch.validation.mse, 0) } else { (best, stale + 1) };
        if stale >= 5 && number >= 5 {
            (rate, stale) = ((rate / 2.0).max(1e-5), 0);
        }
    }
    assert_eq!(rate, 1e-5);
    Ok(())
}
