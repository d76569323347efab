# A module. Its author names the sources, and may add flags.
set(recipe_standard 17)
# Anything more could bind to another library's C++ runtime.
set(recipe_exports ferrule_module_entry)
