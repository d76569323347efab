//! As much of a safe binding as the example needs.

use std::ffi::{CStr, CString, c_void};
use std::{fmt, ptr, slice};
use sys::*;

#[allow(dead_code, nonstandard_style, clippy::all)]
mod sys {
    include!(concat!(env!("OUT_DIR"), "/ferrule.rs"));
}

/// A native error.
pub struct Error {
    kind: String,
    message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} error: {}", self.kind, self.message)
    }
}

/// A result, which is ours to release.
struct Owned(ferrule_value);

impl Owned {
    /// Runs a C function that ends in a result slot. On failure the slot holds the error.
    fn new(fill: impl FnOnce(*mut ferrule_value) -> ferrule_status) -> Result<Self, Error> {
        let mut slot = Self(ferrule_value::default());
        if fill(&mut slot.0) == FERRULE_OK as ferrule_status {
            return Ok(slot);
        }
        // SAFETY: an error's texts live as long as the error.
        let text = |text| unsafe { CStr::from_ptr(text) }.to_string_lossy().into();
        Err(Error {
            kind: text(unsafe { ferrule_error_kind(slot.object()) }),
            message: text(unsafe { ferrule_error_message(slot.object()) }),
        })
    }

    fn object(&self) -> *mut ferrule_object {
        // SAFETY: every result is initialised, and only objects are asked for their handle.
        unsafe { self.0.as_.object }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this is the value's one owner.
        unsafe { ferrule_value_release(&mut self.0) }
    }
}

/// A module's function.
pub struct Function(Owned);

impl Function {
    /// Loads a module and finds one of its functions, which may outlive it.
    pub fn load(path: &CStr, name: &CStr) -> Result<Self, Error> {
        // SAFETY: both calls only borrow their arguments.
        let module =
            Owned::new(|out| unsafe { ferrule_module_load(path.as_ptr(), ptr::null(), out) })?;
        let function = Owned::new(|out| unsafe {
            ferrule_module_function(module.object(), name.as_ptr(), ptr::null(), out)
        })?;
        Ok(Self(function))
    }

    /// Calls with a slice, which is lent and not copied, and a callback.
    pub fn call<F: Callback>(&self, values: &mut [f64], callback: F) -> Result<(), Error> {
        let mut shape = [values.len() as i64];
        let tensor = DLTensor {
            data: values.as_mut_ptr().cast(),
            device: DLDevice {
                device_type: kDLCPU,
                device_id: 0,
            },
            ndim: 1,
            dtype: DLDataType {
                code: kDLFloat as u8,
                bits: 64,
                lanes: 1,
            },
            shape: shape.as_mut_ptr(),
            ..Default::default()
        };
        // The runtime lets no function keep a view, so the borrow ends with the call.
        let mut view = ferrule_value {
            tag: FERRULE_ARRAY_VIEW as i32,
            ..Default::default()
        };
        view.as_.tensor = &tensor;

        let context = Box::into_raw(Box::new(callback)).cast();
        // SAFETY: the new function owns the box, and gives it only to `enter` and `delete`.
        let callback = Owned::new(|out| unsafe {
            let (call, deleter) = (Some(enter::<F> as _), Some(delete::<F> as _));
            ferrule_function_create(call, context, deleter, SIGNATURE.as_ptr(), ptr::null(), out)
        })?;

        let args = [view, callback.0];
        // SAFETY: the arguments outlive the call, and the runtime checks their types.
        Owned::new(|out| unsafe {
            ferrule_function_call(self.0.object(), args.as_ptr(), args.len(), out)
        })?;
        Ok(())
    }
}

/// A closure that a module may keep, and call on any thread. A panic in it aborts the process.
pub trait Callback: Fn(f64) -> Result<f64, String> + Send + Sync + 'static {}
impl<F: Fn(f64) -> Result<f64, String> + Send + Sync + 'static> Callback for F {}

/// A callback's signature, which the runtime checks before each call of `enter`.
const SIGNATURE: &CStr =
    cr#"{"name": "callback", "params": [{"name": "x", "type": "float64"}], "result": "float64"}"#;

unsafe extern "C" fn enter<F: Callback>(
    context: *mut c_void,
    args: *const ferrule_value,
    count: usize,
    result: *mut ferrule_value,
) -> ferrule_status {
    // SAFETY: the context is a box of F, and the arguments are as SIGNATURE says.
    unsafe {
        let args = slice::from_raw_parts(args, count);
        match (*context.cast::<F>())(args[0].as_.real) {
            Ok(real) => {
                (*result).tag = FERRULE_FLOAT as i32;
                (*result).as_.real = real;
                FERRULE_OK as ferrule_status
            }
            Err(message) => {
                let message = CString::new(message.replace('\0', "")).unwrap_or_default();
                let kind = FERRULE_KIND_VALUE.as_ptr();
                ferrule_fail(kind, message.as_ptr(), ptr::null_mut(), result)
            }
        }
    }
}

unsafe extern "C" fn delete<F>(context: *mut c_void) {
    // SAFETY: the runtime runs a deleter exactly once.
    drop(unsafe { Box::from_raw(context.cast::<F>()) });
}
