// Plug-ins: the modules that load files of other formats as models.
#pragma once

#include "module/module.h"

namespace ferrule::runtime {

/// A path's extension, in lower case.
std::string format_of(std::string_view path);

/// Makes `plugin` the main one for a format.
void add_plugin(std::string_view format, Module& plugin);

/// Main plug-ins are sought in the runtime's own folder, and then in each of these.
void add_plugin_folder(std::string_view folder);

/// The main plug-in for a format. It fails if there is none.
Module& require_plugin(std::string_view format);

/// The main plug-in for a format, and then every other loaded one. Those are packages' own, which
/// each know a few operators.
std::vector<Module*> find_plugins(std::string_view format);

/// The plug-in that made a model.
Module& plugin_of(const Module& model);

/// The model from the first of `plugins` whose `function` gives one, or else the first one's error.
Value load_model(const std::vector<Module*>& plugins, std::string_view function,
                 const std::vector<ferrule_value>& positional, const Items* named);

}  // namespace ferrule::runtime
