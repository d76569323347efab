# What the recipes share. A recipe says how one native library is built. ferrule-functions.cmake reads
# it, and so does the ferrule command, for this machine's compiler and for Zig. So a recipe, like
# this file, has only comments and set() with plain words. It may set:
#
#   recipe_standard             the C++ standard
#   recipe_flags                flags for every source
#   recipe_groups               names for groups of sources; a source is in the first that matches it
#   recipe_<group>_sources      patterns for how their paths end, in which * does not match /
#   recipe_<group>_flags        their own flags
#   recipe_<group>_arm64_flags  more, for that processor
#   recipe_<group>_header       a header to precompile for them
#   recipe_exports              the symbols that it exports; * is a wildcard
#   recipe_incomplete           set if the program that loads it supplies some of its symbols
#   recipe_<system>_link_flags  for linux, osx or win
#
# The groups `shared` and `static` are only for that form of the library.
# Every library is also position-independent, and hides what it does not export.

# With a section for each function, the linker drops whatever the exports do not reach.
set(common_flags -ffunction-sections -fdata-sections)
set(common_linux_link_flags -Wl,--gc-sections)
set(common_osx_link_flags -Wl,-dead_strip)
set(common_win_link_flags -Wl,--gc-sections)
# On Linux, a missing symbol fails the build, and not the consumer.
set(common_complete_link_flags -Wl,-z,defs)

# An author's flags that reach the compiler, but never the link.
set(common_harmful_link_flags
  # It would add a second unwinder, and the process aborts where two meet.
  -static-libgcc
  # They would add code that changes the arithmetic of whichever thread loads the library.
  -Ofast -ffast-math -funsafe-math-optimizations -ffp-model=fast -ffp-model=aggressive -mdaz-ftz
  -mpc32 -mpc64 -mpc80)
