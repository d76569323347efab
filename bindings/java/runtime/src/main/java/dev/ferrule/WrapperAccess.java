package dev.ferrule;

import dev.ferrule.internal.array.ArrayView;
import dev.ferrule.internal.jni.Utf8;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.loading.OwnPlugin;
import dev.ferrule.internal.marshal.Items;
import dev.ferrule.internal.marshal.Wrappers;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Supplier;

/** Opens this package's classes to the hidden ones. */
final class WrapperAccess extends Wrappers {
  @Override
  public Object array(long object) {
    return NDArray.adopt(object);
  }

  @Override
  public Object function(long object) {
    return new PackedFunc(object, null);
  }

  @Override
  public Object module(long object) {
    return new FerruleModule(object, null);
  }

  @Override
  public Object instance(long object) {
    return Instance.adopt(object);
  }

  @Override
  public Object stream(Items<Object> items) {
    return FerruleStream.of(() -> items);
  }

  @Override
  public Object model(OwnPlugin plugin, Path file, Map<String, ?> options) {
    return OnnxModel.open(plugin, "load", Utf8.text(file), options);
  }

  @Override
  public Object runOf(Object model, String prototype) {
    return PackedFunc.runOf(((OnnxModel) model).module(), "run", prototype);
  }

  @Override
  public Object inNoScope(Supplier<Object> make) {
    Scope scope = Scope.swap(null);
    try {
      return make.get();
    } finally {
      Scope.swap(scope);
    }
  }

  @Override
  public Object serialForm(Object instance, Class<?> wrapper) {
    return new SerialForm(instance, wrapper);
  }

  @Override
  public void attach(Object instance, Handle subclass) {
    ((Instance) instance).attach(subclass);
  }

  @Override
  public boolean isHost(Object value) {
    return value instanceof Instance instance && instance.isHost();
  }

  @Override
  public int typeOf(Object value) {
    return value instanceof Instance instance ? instance.type : 0;
  }

  @Override
  public Runnable closerOf(Object value) {
    if (value instanceof NDArray array) {
      return array::close;
    } else if (value instanceof FerruleStream<?> stream) {
      return stream::close;
    }
    Handle handle = isHost(value) ? null : handleOf(value);
    return handle == null ? null : handle::close;
  }

  @Override
  public ArrayView viewOf(Object value) {
    return value instanceof NDArray array ? array.view : null;
  }

  @Override
  public Handle handleOf(Object value) {
    if (value instanceof Instance instance) {
      return instance.handle;
    } else if (value instanceof PackedFunc function) {
      return function.handle;
    } else if (value instanceof OnnxModel model) {
      return model.module().handle;
    }
    return value instanceof FerruleModule module ? module.handle : null;
  }

  @Override
  public Handle shortHandleOf(Object value) {
    if (value instanceof NDArray array) {
      return array.whole;
    }
    return value instanceof Instance instance ? instance.handle : null;
  }
}
