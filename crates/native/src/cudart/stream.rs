//! Streams and events. Their handles are the driver's.

forward! {
    via in_context;
    cudaStreamCreateWithFlags => cuStreamCreate;
    cudaStreamCreateWithPriority => cuStreamCreateWithPriority;
    cudaStreamDestroy => cuStreamDestroy_v2;
    cudaStreamSynchronize | cudaStreamSynchronize_ptsz => cuStreamSynchronize;
    cudaStreamQuery | cudaStreamQuery_ptsz => cuStreamQuery;
    cudaStreamWaitEvent | cudaStreamWaitEvent_ptsz => cuStreamWaitEvent;
    cudaStreamGetFlags | cudaStreamGetFlags_ptsz => cuStreamGetFlags;
    cudaStreamGetPriority | cudaStreamGetPriority_ptsz => cuStreamGetPriority;
    cudaStreamGetDevice | cudaStreamGetDevice_ptsz => cuStreamGetDevice;
    cudaStreamGetId | cudaStreamGetId_ptsz => cuStreamGetId;
    cudaStreamIsCapturing | cudaStreamIsCapturing_ptsz => cuStreamIsCapturing;
    cudaStreamAttachMemAsync | cudaStreamAttachMemAsync_ptsz => cuStreamAttachMemAsync;
    cudaLaunchHostFunc | cudaLaunchHostFunc_ptsz => cuLaunchHostFunc;
    cudaEventCreate | cudaEventCreateWithFlags => cuEventCreate;
    cudaEventDestroy => cuEventDestroy_v2;
    cudaEventRecord | cudaEventRecord_ptsz => cuEventRecord;
    cudaEventRecordWithFlags | cudaEventRecordWithFlags_ptsz => cuEventRecordWithFlags;
    cudaEventQuery => cuEventQuery;
    cudaEventSynchronize => cuEventSynchronize;
    cudaEventElapsedTime | cudaEventElapsedTime_v2 => cuEventElapsedTime;
}

api! {
    via in_context;

    fn cudaStreamCreate(stream: usize) {
        cu!(cuStreamCreate(stream, 0))
    }
}
