using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;

namespace Tickwire.Tests
{
    /// <summary>A scratch folder, in which to run tools, or a part of a test that needs its own process.</summary>
    internal sealed class Child : IDisposable
    {
        public Child() => Directory.CreateDirectory(Folder);

        public static bool IsMono => Type.GetType("Mono.Runtime") is not null;

        public string Folder { get; } = Path.Combine(Path.GetTempPath(), $"tickwire-{Guid.NewGuid():N}");

        /// <summary>Where the test program is.</summary>
        public string Assemblies { get; set; } = Path.GetDirectoryName(typeof(Child).Assembly.Location);

        /// <summary>The other side of <see cref="Call"/>.</summary>
        public static void Serve(string type, string method, string argument) =>
            Type.GetType(type).GetMethod(method, BindingFlags.NonPublic | BindingFlags.Static)
                .Invoke(null, new object[] { argument });

        /// <summary>Runs a shell command, which must succeed, and gives its output.</summary>
        public string Shell(string command)
        {
            var start = new ProcessStartInfo("sh")
            {
                WorkingDirectory = Folder,
                UseShellExecute = false,
                RedirectStandardInput = true,
                RedirectStandardOutput = true,
            };
            using var shell = Process.Start(start);
            shell.StandardInput.WriteLine($"set -e; exec 2>&1; {command}");
            shell.StandardInput.Close();
            var output = shell.StandardOutput.ReadToEnd();
            shell.WaitForExit();
            return shell.ExitCode == 0 ? output.Trim() : throw new InvalidOperationException($"{command}: {output}");
        }

        /// <summary>Runs a private static method under this runtime, after the start of a command line.</summary>
        public string Call(string prefix, Action<string> method, string argument)
        {
            using var self = Process.GetCurrentProcess();
            var words = new[]
            {
                self.MainModule.FileName, Path.Combine(Assemblies, "Tickwire.Tests.dll"), "--child",
                method.Method.DeclaringType.FullName, method.Method.Name, argument,
            };
            return Shell($"{prefix} {string.Join(" ", words.Select(word => $"'{word}'"))}");
        }

        public void Dispose() => Directory.Delete(Folder, recursive: true);
    }
}
