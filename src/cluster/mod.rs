//! Training and sweeps on several machines, through MPI. It needs the `mpi` feature.
//!
//! Start the program with `mpirun -n N`. `docs/clusters.md` has a Slurm script and a cost model.
//!
//! ```no_run
//! use ravine::cluster::Cluster;
//! use ravine::{GradientDescent, Network, Stop, tasks};
//!
//! Cluster::run(|cluster| {
//!     let all = tasks::encoder(64)?;
//!     let own = all.subset(&cluster.part_of(all.len()).collect::<Vec<_>>()).ok(); // a share may be empty
//!     let mut net: Network = Network::layered(&[64, 8, 64], 1)?;
//!     let mut optimizer = cluster.pool(GradientDescent::new(0.05, 0.9)?);
//!     net.train(cluster.share(own.as_ref())?, &mut optimizer, Stop::epochs(1_000))?;
//!     if cluster.rank() == 0 { net.save("encoder.safetensors") } else { Ok(()) }
//! });
//! ```

mod job;
mod pooled;
mod share;
mod stopping;
mod sweep;

pub use job::Cluster;
pub use pooled::Pooled;
pub use share::Share;

pub use {stopping::PooledStopping, sweep::ClusterSweep};
