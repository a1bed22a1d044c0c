using System;
using System.Linq;
using Tickwire.FrameSync;
using Tickwire.Native;
using static Tickwire.Tests.Assert;

namespace Tickwire.Tests
{
    internal static class LoaderTests
    {
        private static readonly Action[] FirstCalls =
        {
            () => _ = Library.Version,
            () => _ = Angle.FromDegrees(1).Sin,
            () => _ = new RoomConfig(1, 1, 1),
            () => _ = new SessionConfig(),
            () => SecretKey.FromPhrase("a"),
            () => new WebSocketTransport("ws://127.0.0.1").Dispose(),
        };

        public static void AMissingOrMismatchedLibraryIsExplainedOnEveryCall()
        {
            using var child = new Child();
            child.Shell($"cp '{child.Assemblies}'/*.dll '{child.Assemblies}'/*.json .");
            child.Assemblies = child.Folder;
            static string Build(string source) => $"echo '{source}' | cc -shared -x c -o libtickwire_ffi.so -";
            static string Claim(string version, uint abi) =>
                Build($"char *tkw_version() {{ return \"{version}\"; }} int tkw_abi_version() {{ return {abi}; }}");
            foreach (var (library, cause) in new[]
            {
                ("true", "is missing"),
                ("echo text >libtickwire_ffi.so", "for another platform"),
                (Build("int other;"), "has no version"),
                (Claim(NativeMethods.PackageVersion, 1), "with ABI 1, and this package needs"),
                (Claim("0.0.1", NativeMethods.TKW_ABI_VERSION), "is version 0.0.1"),
            })
            {
                child.Shell(library);
                var messages = child.Call("", CallEach, "").Split('\n');
                Equal((FirstCalls.Length, 1), (messages.Length, messages.Distinct().Count()));
                Says(cause, messages[0]);
                Says(".tgz", messages[0]);
            }
        }

        // A call that fails leaves the library unchecked, so each one is the first.
        private static void CallEach(string _) =>
            Array.ForEach(FirstCalls, call => Console.WriteLine(Throws<Exception>(call).Message));
    }
}
