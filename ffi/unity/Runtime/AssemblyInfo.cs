using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("Tickwire.Tests")]
[assembly: InternalsVisibleTo("Tickwire.Unity")]
