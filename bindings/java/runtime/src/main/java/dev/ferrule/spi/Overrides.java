package dev.ferrule.spi;

import dev.ferrule.Callback;
import dev.ferrule.Instance;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.marshal.Hosts;
import dev.ferrule.internal.marshal.Wrappers;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;

/** The virtual methods of a generated class, which its users' subclasses may override. */
public final class Overrides {
  /**
   * One virtual method.
   *
   * @param name its name in the module, without its class
   * @param prototypes the overloads that the Java method stands for
   * @param javaName the Java method's name
   * @param parameters the Java method's parameters
   * @param code calls the Java method on its first argument
   */
  public record Method(
      String name,
      List<String> prototypes,
      String javaName,
      List<Class<?>> parameters,
      Callback code) {}

  /** Each is filled once, by the initialiser of its package's bindings. */
  private static final ClassValue<List<Method>> METHODS =
      new ClassValue<>() {
        @Override
        protected List<Method> computeValue(Class<?> generated) {
          return new ArrayList<>();
        }
      };

  private final Class<?> generated;
  private final List<Method> methods;

  /** Weakly, so that nothing native is left of a subclass once its objects have been collected. */
  private final ClassValue<AtomicReference<WeakReference<Handle>>> subclasses =
      new ClassValue<>() {
        @Override
        protected AtomicReference<WeakReference<Handle>> computeValue(Class<?> type) {
          return new AtomicReference<>(new WeakReference<>(null));
        }
      };

  private Overrides(Class<?> generated, List<Method> methods) {
    this.generated = generated;
    this.methods = methods;
  }

  /**
   * Describes a generated class, after its base.
   *
   * @param generated the class
   * @param declared the virtual methods that it declares
   * @return those and the ones that it inherits
   */
  public static Overrides of(Class<? extends Instance> generated, Method... declared) {
    List<Method> methods = METHODS.get(generated);
    methods.addAll(METHODS.get(generated.getSuperclass()));
    methods.addAll(List.of(declared));
    return new Overrides(generated, methods);
  }

  /**
   * Tells whether a generated method must run the class's own code, and not ask for an override.
   *
   * @param object the method's object
   * @return whether it is of a user's subclass
   */
  public static boolean isHost(Instance object) {
    return Wrappers.get().isHost(object);
  }

  /**
   * Has native code call the overrides of a new object, if it is of a user's subclass.
   *
   * @param object what a constructor of the generated class is making; it is closed on failure
   * @throws IllegalArgumentException if the module does not let the class be subclassed
   */
  public void attach(Instance object) {
    if (object.getClass() == generated) {
      return;
    }
    try {
      AtomicReference<WeakReference<Handle>> cached = subclasses.get(object.getClass());
      Handle subclass = cached.get().get();
      if (subclass == null) {
        subclass = Hosts.subclass(Wrappers.get().typeOf(object), overridesOf(object.getClass()));
        cached.set(new WeakReference<>(subclass));
      }
      Wrappers.get().attach(object, subclass);
    } catch (RuntimeException e) {
      object.close();
      throw e;
    }
  }

  /** The runtime wants all the overloads of a name, or none. */
  private Map<String, Callback> overridesOf(Class<?> host) {
    Set<String> overridden = new HashSet<>();
    for (Method method : methods) {
      if (!declarerOf(method, host).isAssignableFrom(generated)) {
        overridden.add(method.name);
      }
    }
    Map<String, Callback> overrides = new HashMap<>();
    for (Method method : methods) {
      if (overridden.contains(method.name)) {
        method.prototypes.forEach(prototype -> overrides.put(prototype, method.code));
      }
    }
    return overrides;
  }

  private static Class<?> declarerOf(Method method, Class<?> host) {
    try {
      Class<?>[] parameters = method.parameters.toArray(new Class<?>[0]);
      return host.getMethod(method.javaName, parameters).getDeclaringClass();
    } catch (NoSuchMethodException e) {
      throw new IllegalStateException(
          host.getName() + " has lost " + method.javaName + ": keep its name when obfuscating", e);
    }
  }
}
