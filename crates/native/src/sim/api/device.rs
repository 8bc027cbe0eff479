//! Devices and their contexts. Each card has one context, however it is asked for.

use crate::state::{Sim, contexts};
use crate::status::{INVALID_CONTEXT, INVALID_VALUE, Status, put, require};

api! {
    via after_init as sim;

    fn cuDeviceGetCount(count: *mut i32) {
        put(count, sim.visible.len() as i32)
    }

    fn cuDeviceGet(device: *mut i32, ordinal: i32) {
        sim.card(ordinal)?;
        put(device, ordinal)
    }

    fn cuDeviceGetName(name: *mut u8, len: i32, device: i32) {
        require(len > 0 && !name.is_null(), INVALID_VALUE)?;
        let text = &sim.card(device)?.name;
        let len = text.len().min(len as usize - 1);
        name.copy_from(text.as_ptr(), len);
        put(name.add(len), 0)
    }

    fn cuDeviceGetUuid | cuDeviceGetUuid_v2(uuid: *mut [u8; 16], device: i32) {
        let digits = sim.card(device)?.uuid.replace("GPU", "").replace('-', "");
        put(uuid, u128::from_str_radix(&digits, 16).map_err(|_| INVALID_VALUE)?.to_be_bytes())
    }

    fn cuDeviceTotalMem_v2(bytes: *mut u64, device: i32) {
        put(bytes, sim.card(device)?.bytes)
    }

    fn cuDeviceGetAttribute(value: *mut i32, attribute: i32, device: i32) {
        put(value, sim.attribute(device, attribute)?)
    }

    fn cuDevicePrimaryCtxRetain(context: *mut usize, device: i32) {
        put(context, sim.retain(device)?)
    }

    fn cuDevicePrimaryCtxRelease | cuDevicePrimaryCtxRelease_v2(device: i32) {
        sim.release(device)
    }

    fn cuDevicePrimaryCtxReset | cuDevicePrimaryCtxReset_v2(device: i32) {
        sim.card(device)?;
        sim.reset(device);
        Ok(())
    }

    fn cuDevicePrimaryCtxGetState(device: i32, flags: *mut u32, active: *mut i32) {
        sim.card(device)?;
        put(flags, 0)?;
        put(active, i32::from(sim.retained[device as usize] > 0))
    }

    fn cuCtxCreate_v2(context: *mut usize, flags: u32, device: i32) {
        put(context, create(sim, device)?)
    }

    fn cuCtxCreate_v3(context: *mut usize, affinity: usize, count: i32, flags: u32, device: i32) {
        put(context, create(sim, device)?)
    }

    fn cuCtxCreate_v4(context: *mut usize, parameters: usize, flags: u32, device: i32) {
        put(context, create(sim, device)?)
    }

    fn cuCtxDestroy_v2(context: usize) {
        sim.release(sim.ordinal_of(context)?)?;
        contexts(|stack| _ = stack.pop_if(|top| *top == context))
    }

    fn cuCtxSetCurrent(context: usize) {
        if context != 0 {
            sim.ordinal_of(context)?;
        }
        contexts(|stack| {
            stack.pop();
            stack.extend((context != 0).then_some(context));
        })
    }

    fn cuCtxGetCurrent(context: *mut usize) {
        put(context, contexts(|stack| stack.last().copied().unwrap_or(0))?)
    }

    fn cuCtxPushCurrent_v2(context: usize) {
        sim.ordinal_of(context)?;
        contexts(|stack| stack.push(context))
    }

    fn cuCtxPopCurrent_v2(context: *mut usize) {
        // The caller need not ask which it was.
        let _ = put(context, contexts(Vec::pop)?.ok_or(INVALID_CONTEXT)?);
        Ok(())
    }

    fn cuCtxGetDevice(device: *mut i32) {
        put(device, sim.current()?)
    }

    fn cuCtxGetDevice_v2(device: *mut i32, context: usize) {
        put(device, if context == 0 { sim.current()? } else { sim.ordinal_of(context)? })
    }
}

fn create(sim: &mut Sim, device: i32) -> Status<usize> {
    let context = sim.retain(device)?;
    contexts(|stack| stack.push(context))?;
    Ok(context)
}
