%module Proxies
%{
#include "peers.h"
%}
%pragma(java) jniclasscode=%{ static { System.loadLibrary("peers"); } %}
%include "peers.h"
