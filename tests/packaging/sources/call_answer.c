/* Prints what answer() gives in each module that it is given. */
#include <ferrule/ferrule.h>
#include <stdio.h>

int main(int count, char** paths) {
  for (int i = 1; i < count; ++i) {
    ferrule_value module;
    ferrule_value function;
    ferrule_value result;
    if (ferrule_module_load(paths[i], NULL, &module) != FERRULE_OK) return 1;
    if (ferrule_module_function(module.as.object, "answer", NULL, &function) != FERRULE_OK)
      return 2;
    if (ferrule_function_call(function.as.object, NULL, 0, &result) != FERRULE_OK) return 3;
    printf("%d\n", (int)result.as.integer);
  }
  return 0;
}
