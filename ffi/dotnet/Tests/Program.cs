using System;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;

namespace Tickwire.Tests
{
    /// <summary>Runs every public method of the classes named *Tests, or those whose name holds the argument.</summary>
    internal static class Program
    {
        private static int Main(string[] arguments)
        {
            var filter = arguments.FirstOrDefault() ?? "";
            if (filter == "--layout")
            {
                Layout.PrintAssertions();
                return 0;
            }
            if (filter == "--api")
            {
                Console.WriteLine(string.Join("\n", ApiListing.Lines()));
                return 0;
            }
            if (filter == "--child")
            {
                Child.Serve(arguments[1], arguments[2], arguments[3]);
                return 0;
            }
            var tests = typeof(Program).Assembly.GetTypes()
                .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
                .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
                .Where(test => Name(test).Contains(filter, StringComparison.Ordinal))
                .ToArray();
            var passed = tests.Count(Passes);
            Console.WriteLine($"{passed} of {tests.Length} tests passed on {RuntimeInformation.FrameworkDescription}");
            return passed > 0 && passed == tests.Length ? 0 : 1;
        }

        private static string Name(MethodInfo test) => $"{test.DeclaringType.Name}.{test.Name}";

        private static bool Passes(MethodInfo test)
        {
            try
            {
                test.Invoke(null, null);
                return true;
            }
            catch (TargetInvocationException failure)
            {
                Console.WriteLine($"FAILED {Name(test)}: {failure.InnerException}");
                return false;
            }
        }
    }
}
