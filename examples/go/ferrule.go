// As much of a binding as the example needs.

package main

/*
#cgo pkg-config: ferrule
#include <ferrule/ferrule.h>
#include <stdlib.h>

ferrule_status enterCallback(void*, ferrule_value*, size_t, ferrule_value*);
void deleteCallback(void*);
*/
import "C"

import (
	"fmt"
	"runtime"
	"runtime/cgo"
	"unsafe"
)

// Error is a native error.
type Error struct{ Kind, Message string }

func (e *Error) Error() string { return fmt.Sprintf("%s error: %s", e.Kind, e.Message) }

// as gives a member of a value's union, which cgo shows as bytes.
func as[T any](value *C.ferrule_value) *T { return (*T)(unsafe.Pointer(&value.as)) }

func object(value *C.ferrule_value) *C.ferrule_object { return *as[*C.ferrule_object](value) }

func cString(text string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00"))) }

// check gives the error that a failed C function left in its result slot, and releases it.
func check(status C.ferrule_status, result *C.ferrule_value) error {
	if status == C.FERRULE_OK {
		return nil
	}
	defer C.ferrule_value_release(result)
	return &Error{
		Kind:    C.GoString(C.ferrule_error_kind(object(result))),
		Message: C.GoString(C.ferrule_error_message(object(result))),
	}
}

// Function is a module's function.
type Function struct{ value C.ferrule_value }

// Load loads a module and finds one of its functions, which may outlive it.
func Load(path, name string) (*Function, error) {
	var module, function C.ferrule_value
	if err := check(C.ferrule_module_load(cString(path), nil, &module), &module); err != nil {
		return nil, err
	}
	defer C.ferrule_value_release(&module)
	status := C.ferrule_module_function(object(&module), cString(name), nil, &function)
	if err := check(status, &function); err != nil {
		return nil, err
	}
	return &Function{function}, nil
}

// Close releases the function. Later calls give an error.
func (f *Function) Close() { C.ferrule_value_release(&f.value) }

// Call calls with a slice, which is lent and not copied, and a callback.
func (f *Function) Call(values []float64, callback Callback) error {
	shape := C.int64_t(len(values))
	tensor := C.DLTensor{
		data:   unsafe.Pointer(unsafe.SliceData(values)),
		device: C.DLDevice{device_type: C.kDLCPU},
		ndim:   1,
		dtype:  C.DLDataType{code: C.kDLFloat, bits: 64, lanes: 1},
		shape:  &shape,
	}
	// The runtime lets no function keep a view, so the pins end with the call.
	var pins runtime.Pinner
	defer pins.Unpin()
	pins.Pin(tensor.data)
	pins.Pin(tensor.shape)
	pins.Pin(&tensor)
	args := []C.ferrule_value{{tag: C.FERRULE_ARRAY_VIEW}, {}}
	*as[*C.DLTensor](&args[0]) = &tensor

	if err := check(callback.export(&args[1]), &args[1]); err != nil {
		return err
	}
	defer C.ferrule_value_release(&args[1])

	var result C.ferrule_value
	defer C.ferrule_value_release(&result)
	status := C.ferrule_function_call(object(&f.value), &args[0], C.size_t(len(args)), &result)
	return check(status, &result)
}

// Callback is a closure that a module may keep, and call on any thread.
type Callback func(float64) (float64, error)

// The runtime checks each call of a callback against this.
const signature = `{"name": "callback", "params": [{"name": "x", "type": "float64"}], "result": "float64"}`

// export makes a native function. C may keep no Go pointer, so its context holds a handle.
func (callback Callback) export(result *C.ferrule_value) C.ferrule_status {
	context := C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(context) = cgo.NewHandle(callback)
	call, deleter := C.ferrule_packed(C.enterCallback), C.ferrule_deleter(C.deleteCallback)
	return C.ferrule_function_create(call, context, deleter, cString(signature), nil, result)
}

//export enterCallback
func enterCallback(context unsafe.Pointer, args *C.ferrule_value, _ C.size_t, result *C.ferrule_value) (status C.ferrule_status) {
	// A panic must not unwind through the native caller.
	defer func() {
		if cause := recover(); cause != nil {
			status = C.ferrule_fail(cString(C.FERRULE_KIND_RUNTIME), cString(fmt.Sprint(cause)), nil, result)
		}
	}()
	y, err := (*cgo.Handle)(context).Value().(Callback)(*as[float64](args))
	if err != nil {
		return C.ferrule_fail(cString(C.FERRULE_KIND_VALUE), cString(err.Error()), nil, result)
	}
	result.tag, *as[float64](result) = C.FERRULE_FLOAT, y
	return C.FERRULE_OK
}

//export deleteCallback
func deleteCallback(context unsafe.Pointer) {
	(*cgo.Handle)(context).Delete()
	C.free(context)
}
