//! The command, on programs that are a line of `sh` or `awk`.

use std::fs;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use einkorn_test_support::seeded;
use proptest::prelude::*;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

const PROGRAM: &str = env!("CARGO_BIN_EXE_einkorn-tune");
const PARAMETERS: &str = r#"
[parameters]
tile = { type = "int", min = 1, max = 64 }
x = { type = "real", min = 0.0, max = 1.0 }
mode = { type = "categorical", values = ["rows", "tiles"] }
"#;
const BOWL: &str = r#"command = ["awk", "BEGIN { print \"a line\"; print ({tile} - 20)^2 / 400 + ({x} - 0.3)^2 + (\"{mode}\" == \"rows\") }"]"#;
pub const RUN: &str = "run p.toml --history h.json --json --quiet --seed 1 --budget";

pub struct Folder(pub TempDir);

impl Folder {
    /// With a problem that has these lines above the usual parameters.
    pub fn new(lines: &str) -> Self {
        let folder = Self(tempdir().unwrap());
        folder.write("p.toml", &format!("name = 'demo'\n{lines}{PARAMETERS}"));
        folder
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap_or_default()
    }

    pub fn records(&self) -> Vec<Value> {
        serde_json::from_value(
            serde_json::from_str::<Value>(&self.read("h.json")).unwrap()["func_eval"].take(),
        )
        .unwrap()
    }

    /// A run of one evaluation under this option of `env`, once its program has written the file `child`.
    fn started_with(&self, option: &str) -> Child {
        let mut command = Command::new("env");
        command.args([option, PROGRAM]).args(RUN.split(' ')).arg("1").current_dir(&self.0);
        let tuner = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually(|| self.read("child").ends_with('\n'));
        tuner
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(words.split(' ')).current_dir(self.0.path()).env("EINKORN_TUNED", "tuned.tsv");
        command
    }

    pub fn json(&self, words: &str) -> Value {
        let output = self.command(words).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    pub fn refusal(&self, words: &str) -> String {
        refusal(self.command(words).output().unwrap())
    }
}

pub fn refusal(output: Output) -> String {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

fn eventually(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120));
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn the_least_problem_is_tuned_resumed_and_asked_about() {
    let folder = Folder::new(BOWL);
    assert_eq!(folder.json(&format!("{RUN} 10"))["evaluations"], 10);
    let early = folder.records();
    let result = folder.json(&format!("{RUN} 30 --jobs 2"));
    assert!(
        result["best"]["value"].as_f64().unwrap() < 0.02 && result["best"]["parameters"]["tile"].is_i64(),
        "{result}"
    );
    assert_eq!((&folder.records()[..10], folder.records().len()), (&early[..], 30));
    assert_eq!(folder.json(&format!("{RUN} 5")), result);

    let best = &folder.json("best h.json --json")[0];
    assert_eq!(
        [&best["task"], &best["parameters"], &best["value"]],
        [&json!({}), &result["best"]["parameters"], &result["best"]["value"]]
    );
    let value = folder.json("predict h.json --at tile=25 --at x=0.4 --json")[0]["value"].as_f64().unwrap();
    assert!((value - 0.0725).abs() < 0.05, "{value}");
    let shares = &folder.json("sensitivity h.json --json")[0];
    assert!(
        shares["S1"]["tile"].as_f64().unwrap() > 5.0 * shares["ST"]["x"].as_f64().unwrap()
            && shares["S2_conf"]["x"]["mode"].is_f64(),
        "{shares}"
    );
    assert_eq!(folder.json("merge h.json h.json --out all.json --json"), json!({ "records": 30 }));
    assert!(folder.refusal("report h.json --out all.json").contains("it is a history"));
    assert_eq!(folder.read("all.json"), folder.read("h.json"));
}

#[test]
fn values_reach_the_program_and_the_page_as_text() {
    let folder = Folder::new("");
    let hostile = "</td><script>alert(1)</script> $(touch pwned); {{ 7*7 }} {m}";
    let problem = format!(
        r#"name = '{hostile}'
        command = ['sh', '-c', 'printf "%s|" "$@" "${{0}}" >seen; echo 1, 2', 'zero', 'a{{m}}b', '{{{{m}}}}', '{{ }}']
        objectives = {{ '<i>' = {{}}, '<b>' = {{}} }}
        tasks = [{{ '<u>' = '{hostile}' }}]
        parameters = {{ m = {{ type = 'categorical', values = ['{hostile}'] }}, '<s>' = {{ type = 'int', min = 0, max = 9 }} }}"#
    );
    folder.write("p.toml", &problem);
    assert_eq!(
        folder.json(&format!("{RUN} 3"))["tasks"][0]["pareto"][0]["values"],
        json!({ "<i>": 1.0, "<b>": 2.0 })
    );
    assert_eq!(folder.read("seen"), format!("a{hostile}b|{{m}}|{{ }}|zero|"));

    assert!(folder.command("report h.json").output().unwrap().status.success());
    let page = folder.read("h.html");
    assert_eq!([page.matches("<script").count(), page.matches("<svg").count()], [1, 2]);
    assert!(
        ["<i>", "<b>", "<u>", "<s>", "src=", "href="].iter().all(|text| !page.contains(text))
            && page.contains("{{ 7*7 }}")
    );
    assert!(folder.refusal("report h.json --out h.json").contains("reads that file"));
}

#[test]
fn a_report_replaces_only_a_report() {
    let folder = Folder::new(BOWL);
    folder.json(&format!("{RUN} 1"));
    let succeeds = |words| folder.command(words).output().unwrap().status.success();
    assert!(succeeds("report h.json") && succeeds("report h.json"));
    let problem = folder.read("p.toml");
    assert!(folder.refusal("report h.json --out p.toml").contains("--overwrite"));
    assert!(folder.refusal("merge h.json --out p.toml").contains("not a tuning history"));
    assert_eq!(folder.read("p.toml"), problem);
    assert!(succeeds("report h.json --out p.toml --overwrite"));
    assert_eq!(folder.read("p.toml"), folder.read("h.html"));
}

#[test]
fn each_way_to_fail_is_recorded_with_its_cause() {
    for (script, cause) in [
        ("echo 1; echo no memory >&2; exit 3", r#"exit status: 3, after "no memory""#),
        ("kill -SEGV $$", "SIGSEGV"),
        ("true", "printed nothing"),
        ("echo 1; echo done", r#""done", is not a number"#),
        ("echo nan", "NaN"),
        ("head -c 20000000 /dev/zero", "is not a number"),
    ] {
        let folder = Folder::new(&format!("command = ['sh', '-c', '{script}']"));
        let message = folder.refusal(&format!("{RUN} 2"));
        assert!(message.contains("no evaluation succeeded") && message.contains(cause), "{message}");
        assert_eq!(folder.records()[1]["evaluation_result"]["y"], 1e30, "GPTune refuses a null");
        assert_eq!(folder.json("best h.json --json")[0]["value"], Value::Null);
    }
}

/// A process that has ended may wait to be reaped.
fn has_ended(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{}/stat", pid.trim())).map_or(true, |stat| stat.contains(") Z"))
}

fn send(signal: &str, to: &Child) {
    let kill = format!("kill -s {signal} {}", to.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

#[test]
fn a_timeout_or_a_signal_ends_the_programs_children_too() {
    let script = "command = ['sh', '-c', 'sleep 600 & echo $! >child; wait']";
    let folder = Folder::new(&format!("timeout = 2\n{}", script.replace("sleep", "trap \"\" TERM; sleep")));
    assert!(folder.refusal(&format!("{RUN} 1")).contains("timed out after 2s"));
    eventually(|| has_ended(&folder.read("child")));

    let apart = format!("timeout = 600\n{script}");
    let near = "command = ['sh', '-c', 'echo $$ >child; exec sleep 600']";
    for (lines, signal) in [(&*apart, "TERM"), (near, "TERM"), (&*apart, "HUP")] {
        let folder = Folder::new(lines);
        let mut tuner = folder.started_with("--default-signal");
        send(signal, &tuner);
        assert_eq!((tuner.wait().unwrap().code(), folder.read("h.json")), (None, String::new()));
        eventually(|| has_ended(&folder.read("child")));
    }
}

#[test]
fn a_signal_that_was_ignored_stays_so() {
    let folder = Folder::new(
        "timeout = 600\ncommand = ['sh', '-c', 'echo $$ >child; until [ -e go ]; do sleep 0.05; done; echo 1']",
    );
    let mut tuner = folder.started_with("--ignore-signal=HUP,INT");
    ["HUP", "INT"].into_iter().for_each(|signal| send(signal, &tuner));
    folder.write("go", "");
    assert!(tuner.wait().unwrap().success());
    assert_eq!(folder.records().len(), 1);
}

#[test]
fn kills_lose_no_saved_record() {
    let folder = Folder::new("command = ['sh', '-c', 'echo >>begun; echo {x}', '{tile}', '{mode}']");
    let mut saved = Vec::new();
    for round in 1..=12 {
        let before = folder.read("begun").len();
        let mut tuner = folder.command(&format!("{RUN} 9999 --method random")).spawn().unwrap();
        eventually(|| folder.read("begun").len() >= before + 3);
        std::thread::sleep(Duration::from_micros(300 * round));
        tuner.kill().and_then(|()| tuner.wait()).unwrap();
        let now = folder.records();
        assert!(now.starts_with(&saved) && now.len() + round as usize >= folder.read("begun").len());
        saved = now;
    }
    assert_eq!(folder.json(&format!("{RUN} {}", saved.len() + 2))["evaluations"], saved.len() + 2);
}

/// Each evaluation gives a number of its own.
const COUNTER: &str = "command = ['sh', '-c', 'echo >>calls; echo $((7000 + $(wc -l <calls)))']";

#[test]
fn a_full_disk_stops_the_run_and_the_next_has_every_evaluation() {
    // The history outgrows the first limit, and a single record the second. Without the trap, the limit kills.
    for (limit, jobs) in [
        ("trap '' XFSZ; ulimit -f 16", 1),
        ("trap '' XFSZ; ulimit -f 1", 3),
        ("ulimit -c 0; ulimit -f 16", 1),
    ] {
        let folder = Folder::new(COUNTER);
        let limited = format!("{limit}; exec \"$0\" {RUN} 50 --method random --jobs {jobs}");
        let output =
            Command::new("sh").args(["-c", &limited, PROGRAM]).current_dir(&folder.0).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success());
        if limit.contains("trap") {
            assert!(
                message.contains("cannot write h.json") && message.contains("h.json.journal"),
                "{message}"
            );
        }
        let printed: String = message.split_inclusive('\n').filter(|line| line.starts_with('{')).collect();
        assert_eq!(printed.is_empty(), jobs == 1, "{message}");
        folder.write("h.json.journal", &(folder.read("h.json.journal") + &printed));

        let calls = folder.read("calls").len();
        assert_eq!(folder.json("best h.json --json")[0]["evaluations"], calls);
        assert_eq!(folder.json(&format!("{RUN} {calls}"))["evaluations"], calls);
        assert_eq!((folder.records().len(), folder.read("calls").len()), (calls, calls));
        assert!(folder.read("h.json").starts_with("{\n  \"tuning_problem_name\": \"demo\""));
        assert!(["h.json.draft", "h.json.journal"].iter().all(|name| !folder.0.path().join(name).exists()));
    }
}

#[test]
fn a_value_is_never_pasted_where_a_shell_would_run_it() {
    for (place, value, is_text) in [
        ("{m}", "a; touch ran", false),
        ("\"{m}\"", "$(touch ran)", false),
        ("'{m}'", "it's", false),
        ("'{m}'", "$(touch ran); *", true),
        ("\"it's {m}\"", "a; touch ran", true),
        ("{m}", "-O2 -g", true),
    ] {
        let folder = Folder::new("");
        let command = json!(["env", "sh", "-ec", format!("echo {place} >seen; echo 1")]);
        let parameter = format!("m = {{ type = 'categorical', values = {} }}", json!([value]));
        folder.write("p.toml", &format!("name = 'demo'\ncommand = {command}\n[parameters]\n{parameter}"));
        if is_text {
            folder.json(&format!("{RUN} 1"));
            assert!(folder.read("seen").trim_end().ends_with(value));
        } else {
            assert!(folder.refusal(&format!("{RUN} 1")).contains("for code"));
        }
        assert!(!folder.0.path().join("ran").exists());
    }
}

#[test]
fn a_noisy_rate_is_maximized_over_multiples_of_eight() {
    let folder = Folder::new("");
    let problem = r#"name = 'rate'
        command = ['sh', '-c', 'echo >>calls; echo $(( {top} - ({tile} - 24) * ({tile} - 24) + $(wc -l <calls) % 3 ))']
        repeats = 3
        constants = { top = 1000 }
        objectives.rate = { maximize = true }
        parameters.tile = { type = 'int', min = 8, max = 70, step = 8 }"#;
    folder.write("p.toml", problem);
    let expected = json!([{ "tile": 24 }, 1001.0, 3]);
    for best in
        [folder.json(&format!("{RUN} 24"))["best"].take(), folder.json("best h.json --json")[0].take()]
    {
        assert_eq!(json!([best["parameters"], best["value"], best["measurements"]]), expected);
    }
    assert!(folder.records().iter().all(|record| record["constants"] == json!({ "top": 1000 })));
    let prediction = &folder.json("predict h.json --json")[0];
    assert!(
        prediction["parameters"]["tile"] == 24
            && (prediction["value"].as_f64().unwrap() - 1001.0).abs() < 5.0
    );
    assert!(folder.command("report h.json").output().unwrap().status.success());
    assert!(
        folder.read("h.html").contains("The greatest rate is <strong>1001.0</strong> as the median of 3")
    );

    folder.write("p.toml", &problem.replace("maximize = true", ""));
    assert!(
        folder.refusal(&format!("{RUN} 24")).contains("objective rate changed from maximize to minimize")
    );
}

#[test]
fn a_malformed_problem_is_named_and_the_history_left_alone() {
    let folder = Folder::new(BOWL);
    folder.json(&format!("{RUN} 2"));
    let (history, good) = (folder.read("h.json"), folder.read("p.toml"));
    let above = |line: &str| format!("{line}\n{good}");
    for (problem, cause) in [
        (good.replace("max = 64", "max = 0"), r#"range of "tile" is empty"#),
        (good.replace("max = 64", "max = 6.5"), "parameters.tile"),
        (good.replace("max = 1.0", "max = nan"), r#"of "x" must be numbers"#),
        (good.replace("max = 1.0", "max = 1.0, log = true"), "must be positive"),
        (good.replace(r#"["rows", "tiles"]"#, "[]"), "empty list"),
        (good.replace(r#""tiles"]"#, r#""rows"]"#), "twice"),
        (good.replace(r#""real""#, r#""reel""#), "reel"),
        (good.replace("{x}", "{z}"), "has {z}"),
        (good.replace(r#"["awk""#, r#"["./nothing""#), r#"cannot run "./nothing""#),
        (good.replace(BOWL, "command = 'ls -l'"), "must be a list"),
        (good.replace(BOWL, "command = []"), "names no program"),
        (good.replace(BOWL, ""), "missing field `command`"),
        (good.replace(PARAMETERS, "\n[parameters]"), "0 parameters"),
        (format!("{good}timeout = 3"), "move it above"),
        (format!("{good}[oops"), "line 7"),
        (above("budget = 3"), r#"key "budget""#),
        (good.replace("max = 64", "max = 64, step = 0"), r#"step of "tile""#),
        (above("repeats = 0"), "must be 1 to"),
        (above("depends = ['missing']"), "neither a file"),
        (above("constants = { x = 1 }"), "more than one"),
        (above("objectives.y = { optimize = false, maximize = true }"), "not to be optimized"),
        (above("timeout = -1"), "positive number"),
        (above("tasks = [{ x = 1 }]"), "more than one"),
        (above("tasks = [{ n = 1 }, { m = 1 }]"), "differ in their names"),
        (above("objectives.y.optimize = false"), "no objective"),
        (above("fidelity = { name = 'f', min = 0, max = 1 }"), "0 < min"),
        (above("constraints = ['tile > 64']"), r#""tile > 64" is never true"#),
        (above("constraints = ['tile > 9', 'tile < 9']"), "never all true"),
        (above("constraints = ['tyle > 1']"), r#"uses "tyle""#),
        (above("constraints = ['tile > 1 && x < 1']"), "Write `and`"),
        (above("constraints = ['tile + 1']"), "not true or false"),
        (above(&format!("constraints = ['{}']", "(".repeat(900))), "nests"),
        (above(&format!("constraints = {}", "[".repeat(100_000))), "line 1"),
    ] {
        folder.write("p.toml", &problem);
        let message = folder.refusal(&format!("{RUN} 4"));
        assert!(message.contains(cause), "{cause} is not in {message}");
        assert_eq!(folder.read("h.json"), history);
    }
}

#[test]
fn each_kernel_is_tuned_and_stored() {
    let folder = Folder::new("");
    for kernel in ["gemm --size 40,90", "gemm-f32 --size 64", "snap --size 54", "align --size 16"] {
        let results = folder.json(&format!("kernel {kernel} --backend serial --budget 2 --json"));
        for result in results.as_array().unwrap() {
            let key = ["kernel", "device"].map(|key| result[key].as_str().unwrap()).join("\t");
            assert!(folder.read("tuned.tsv").contains(&format!("\n{key}\t{}\t", result["size"])), "{result}");
        }
    }
    assert_eq!(folder.read("tuned.tsv").lines().count(), 6);
    folder.json("kernel gemm --size 8 --backend serial --budget 1 --history h.json --json");
    let stored = folder.read("tuned.tsv");
    for size in ["20,90", "8"] {
        assert!(
            folder.refusal(&format!("kernel gemm --size {size} --backend serial")).contains("--overwrite")
        );
    }
    let resumed = "kernel gemm --backend serial --budget 2 --history h.json --json --size";
    assert!(folder.refusal(&format!("{resumed} 9")).contains("changed from 8 to 9"));
    assert_eq!(folder.read("tuned.tsv"), stored);
    folder.json(&format!("{resumed} 8"));
    folder.json("kernel gemm --size 40 --backend serial --budget 1 --overwrite --json");
    assert!(
        folder.refusal("kernel gemm-f32 --size 8 --backend serial --history h.json").contains("gemm-f64")
    );
}

const EVERY_KEY: &str = r#"name = 'demo'
command = ['sh', '-c', 'echo "{m}" {n} {top} {e} {{k}} >/dev/null; echo {k} 1']
timeout = 60
depends = ['$SEED']
ignore = ['log']
repeats = 2
constants = { top = 1 }
tasks = [{ n = 8 }]
constraints = ['k <= 8 * n']
fidelity = { name = 'e', min = 1, max = 4 }
objectives = { rate = { maximize = true }, error = { optimize = false, max = 2 } }
[parameters]
k = { type = 'int', min = 8, max = 64, step = 8, log = true }
m = { type = 'categorical', values = ['a', 2] }
"#;

proptest! {
    #![proptest_config(seeded(1, 150))]

    /// The budget is 0, since an edited command is not one to run.
    #[test]
    fn an_edited_problem_is_accepted_or_named(at in 0..EVERY_KEY.len(), cut in 0..4_usize, new in r#"[-0-9e.,'"$\[\]{}é\n]{0,3}|nan|9223372036854775807"#) {
        let folder = Folder::new("");
        folder.write("p.toml", &[&EVERY_KEY[..at], &new, EVERY_KEY.get(at + cut..).unwrap_or("")].concat());
        let output = folder.command(&format!("{RUN} 0")).output().unwrap();
        prop_assert!(output.status.success() || refusal(output).starts_with("error: "));
        prop_assert_eq!(folder.read("h.json"), "");
    }
}

#[test]
fn every_key_serves_in_one_problem() {
    let folder = Folder::new("");
    folder.write("p.toml", EVERY_KEY);
    let best = folder.json(&format!("{RUN} 8"))["best"].take();
    let k = best["parameters"]["k"].as_i64().unwrap();
    assert_eq!((k % 8, &best["value"], &best["measurements"]), (0, &json!(k as f64), &json!(2)));
}
