//! MPI may let a send wait until it is received. These stand in for the library's own sends, and always do.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};

use mpi::ffi::{MPI_Comm, MPI_Datatype, MPI_Issend, MPI_Request, MPI_Ssend};

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Send(
    data: *const c_void,
    count: c_int,
    kind: MPI_Datatype,
    to: c_int,
    tag: c_int,
    world: MPI_Comm,
) -> c_int {
    // SAFETY: the two functions ask the same of their caller.
    unsafe { MPI_Ssend(data, count, kind, to, tag, world) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Isend(
    data: *const c_void,
    count: c_int,
    kind: MPI_Datatype,
    to: c_int,
    tag: c_int,
    world: MPI_Comm,
    request: *mut MPI_Request,
) -> c_int {
    // SAFETY: as above.
    unsafe { MPI_Issend(data, count, kind, to, tag, world, request) }
}
