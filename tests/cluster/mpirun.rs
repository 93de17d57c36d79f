//! Starts the running program again, as an MPI job on this host.

use std::process::{Command, Output};

/// Each rank gets one thread. A job that hangs is ended after a minute.
pub fn mpirun(ranks: usize, arguments: &[&str]) -> Output {
    Command::new("mpirun")
        .args([
            "--allow-run-as-root",
            "--oversubscribe",
            "--bind-to",
            "none",
            "--timeout",
            "60",
            "-n",
            &ranks.to_string(),
        ])
        .arg(std::env::current_exe().expect("this program has a path"))
        .args(arguments)
        .env("RAYON_NUM_THREADS", "1")
        .output()
        .expect("mpirun is installed")
}
