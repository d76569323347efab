# Sets FERRULE_DLPACK_HEADER to dlpack.h, version 1.3 or later, and FERRULE_DLPACK_LICENSE to its
# licence. It takes an installed DLPack package, or else the header that DLPack's maintainers ship in
# the apache-tvm-ffi wheel.

find_package(dlpack CONFIG QUIET)
if(dlpack_FOUND)
  get_target_property(folders dlpack::dlpack INTERFACE_INCLUDE_DIRECTORIES)
  find_file(installed dlpack/dlpack.h PATHS ${folders} NO_DEFAULT_PATH NO_CACHE)
  file(STRINGS "${installed}" recent REGEX "define DLPACK_MINOR_VERSION ([3-9]|[1-9][0-9])")
  if(recent)
    set(FERRULE_DLPACK_HEADER "${installed}")
  endif()
endif()

execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "
from importlib.metadata import files
paths = [path.locate().as_posix() for path in files('apache-tvm-ffi')]
for end in ('tvm_ffi/include/dlpack/dlpack.h', 'licenses/LICENSE'):
    print(next(path for path in paths if path.endswith(end)), end=';')"
  OUTPUT_VARIABLE from_wheel RESULT_VARIABLE failed ERROR_QUIET)
if(NOT failed)
  if(NOT FERRULE_DLPACK_HEADER)
    list(GET from_wheel 0 FERRULE_DLPACK_HEADER)
  endif()
  list(GET from_wheel 1 FERRULE_DLPACK_LICENSE)
else()
  # DLPack is under the Apache License 2.0, which its own package does not install.
  find_file(FERRULE_DLPACK_LICENSE Apache-2.0 PATHS /usr/share/common-licenses)
endif()

if(NOT FERRULE_DLPACK_HEADER)
  message(FATAL_ERROR
    "DLPack 1.3 or later was not found. Install conda-forge's dlpack, or run:\n"
    "  ${Python_EXECUTABLE} -m pip install apache-tvm-ffi")
endif()
