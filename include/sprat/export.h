#pragma once

/// Marks what the shared library exports. Everything else in it is hidden.
#ifndef _WIN32
#define SPRAT_API __attribute__((visibility("default")))
#elif defined(sprat_shared_EXPORTS)  // CMake defines it while it builds the DLL.
#define SPRAT_API __declspec(dllexport)
#else
#define SPRAT_API
#endif
