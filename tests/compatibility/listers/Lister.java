import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lists what some jars export. They are its arguments, and are on its class path too. */
final class Lister {
  private static final int KEPT =
      Modifier.PROTECTED | Modifier.STATIC | Modifier.FINAL | Modifier.ABSTRACT;

  public static void main(String[] args) throws IOException, ClassNotFoundException {
    Path[] jars = Stream.of(args).map(Path::of).toArray(Path[]::new);
    for (ModuleReference module : ModuleFinder.of(jars).findAll()) {
      List<String> exported =
          module.descriptor().exports().stream()
              .filter(each -> !each.isQualified() && !each.source().endsWith(".experimental"))
              .map(ModuleDescriptor.Exports::source)
              .toList();
      exported.forEach(each -> print(each, "exported by " + module.descriptor().name()));
      try (ModuleReader reader = module.open()) {
        for (String file :
            reader.list().filter(each -> each.matches("[\\w/$]+\\.class")).toList()) {
          String name = file.substring(0, file.lastIndexOf('.')).replace('/', '.');
          if (exported.contains(name.substring(0, name.lastIndexOf('.')))) {
            list(Class.forName(name, false, Lister.class.getClassLoader()));
          }
        }
      }
    }
  }

  private static void print(String name, String description) {
    System.out.println((name + ": " + description).replace("java.lang.", "").replaceAll(" +", " "));
  }

  private static boolean isVisible(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }

  private static boolean isVisible(Class<?> type) {
    return type == null || isVisible(type.getModifiers()) && isVisible(type.getDeclaringClass());
  }

  private static void list(Class<?> type) {
    if (!isVisible(type)) {
      return;
    }
    String name = type.getName();
    String kind = type.isInterface() ? " interface" : type.isRecord() ? " record" : " class";
    String modifiers = Modifier.toString(type.getModifiers() & KEPT);
    print(
        name,
        (type.isSealed() ? "sealed " : "")
            + modifiers
            + kind
            + variables(type.getTypeParameters()));
    for (Class<?> each = type; each != null; each = each.getSuperclass()) {
      // What a private superclass has is part of its public subclass.
      if (each == type || !isVisible(each)) {
        listMembers(name, each);
      }
    }
  }

  private static void listMembers(String name, Class<?> type) {
    Stream.concat(
            Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
        .filter(
            each -> !(each instanceof Class<?> plain) || isVisible(plain) && plain != Object.class)
        .forEach(each -> print(name, "extends " + each.getTypeName()));
    for (Field field : type.getDeclaredFields()) {
      if (isVisible(field.getModifiers())) {
        String modifiers = Modifier.toString(field.getModifiers() & KEPT);
        print(name + "#" + field.getName(), modifiers + " " + field.getGenericType().getTypeName());
      }
    }
    for (Constructor<?> constructor : type.getDeclaredConstructors()) {
      listCall(name + "#new", constructor, "constructor");
    }
    for (Method method : type.getDeclaredMethods()) {
      listCall(name + "#" + method.getName(), method, method.getGenericReturnType().getTypeName());
    }
  }

  private static void listCall(String name, Executable call, String result) {
    if (!isVisible(call.getModifiers()) || call.isSynthetic()) {
      return;
    }
    String parameters = names(call.getGenericParameterTypes(), ", ");
    String thrown = names(call.getGenericExceptionTypes(), ", ");
    print(
        name + "(" + (call.isVarArgs() ? parameters.replaceAll("\\[]$", "...") : parameters) + ")",
        Modifier.toString(call.getModifiers() & KEPT)
            + variables(call.getTypeParameters())
            + " "
            + result
            + (thrown.isEmpty() ? "" : " throws " + thrown));
  }

  private static String variables(TypeVariable<?>[] variables) {
    return variables.length == 0
        ? ""
        : Stream.of(variables)
            .map(each -> each + " extends " + names(each.getBounds(), " & "))
            .collect(Collectors.joining(", ", " <", ">"))
            .replace(" extends java.lang.Object", "");
  }

  private static String names(Type[] types, String separator) {
    return Arrays.stream(types).map(Type::getTypeName).collect(Collectors.joining(separator));
  }
}
