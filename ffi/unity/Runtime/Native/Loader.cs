#nullable enable
using System;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Native
{
    /// <summary>Makes sure of the native library before any call into it, and says what to do if it is wrong.</summary>
    internal static class Loader
    {
#if UNITY_5_3_OR_NEWER
        private const string Remedy = "Install the package from a release's .tgz, which has the library for every "
            + "platform; a copy of the sources has none. Delete any other tickwire_ffi in the project, and restart the "
            + "editor, which never unloads a library.";
#else
        private const string Remedy = "Put the library from Plugins in the same release's .tgz beside the program, or "
            + "run `cargo build -p tickwire-ffi` and build the program again.";
#endif

        private static bool _isChecked;

        public static void Require()
        {
            if (!_isChecked)
            {
                Check();
            }
        }

        private static unsafe void Check()
        {
            try
            {
                var (version, abi) = (Interop.Text(unchecked_tkw_version()), unchecked_tkw_abi_version());
                _isChecked = (version, abi) == (PackageVersion, TKW_ABI_VERSION)
                    ? true
                    : throw Mismatch($"is version {version} with ABI {abi}");
            }
            catch (EntryPointNotFoundException)
            {
                throw Mismatch("has no version");
            }
            catch (Exception error) when (error is DllNotFoundException or BadImageFormatException)
            {
                throw new DllNotFoundException(
                    $"tickwire's native library, tickwire_ffi, is missing or is for another platform. {Remedy}", error);
            }
        }

        private static TickwireException Mismatch(string found) => new(ErrorCode.Unsupported,
            $"tickwire's native library {found}, and this package needs {PackageVersion} with ABI {TKW_ABI_VERSION}. "
            + Remedy);
    }
}
