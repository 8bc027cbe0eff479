//! Calls that wait. Only a simulated kernel gives them anything to wait for.

api! {
    via when_idle as sim;

    fn cuCtxSynchronize | cuCtxSynchronize_v2 | cuStreamSynchronize | cuEventSynchronize() {
        for pool in &mut sim.memory.pools {
            super::pool::trim(pool, pool.release_threshold);
        }
        Ok(())
    }
}
