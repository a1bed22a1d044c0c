#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Tickwire.FrameSync
{
    /// <summary>Reads JSON. Unity has no reader that works without the engine or reflection.</summary>
    internal sealed class Json
    {
        private const int MaxDepth = 32;

        private readonly string _text;
        private int _at;

        private Json(string text) => _text = text;

        /// <summary>Gives a dictionary, a list, a string, a double, a bool or null.</summary>
        /// <exception cref="FormatException">It is not JSON.</exception>
        public static object? Parse(string text)
        {
            var json = new Json(text);
            var value = json.ReadValue(depth: 0);
            json.SkipSpace();
            return json._at == text.Length ? value : throw json.Unexpected();
        }

        private object? ReadValue(int depth)
        {
            if (depth > MaxDepth)
            {
                throw Unexpected();
            }
            return Take("{") ? ReadObject(depth + 1)
                : Take("[") ? ReadArray(depth + 1)
                : Take("\"") ? ReadString()
                : Take("true") ? true
                : Take("false") ? false
                : Take("null") ? null
                : ReadNumber();
        }

        private Dictionary<string, object?> ReadObject(int depth)
        {
            var members = new Dictionary<string, object?>();
            while (!Take("}"))
            {
                Expect(members.Count > 0 ? "," : "");
                Expect("\"");
                var name = ReadString();
                Expect(":");
                members[name] = ReadValue(depth);
            }
            return members;
        }

        private List<object?> ReadArray(int depth)
        {
            var items = new List<object?>();
            while (!Take("]"))
            {
                Expect(items.Count > 0 ? "," : "");
                items.Add(ReadValue(depth));
            }
            return items;
        }

        private string ReadString()
        {
            var text = new StringBuilder();
            for (var letter = Next(); letter != '"'; letter = Next())
            {
                text.Append(letter != '\\' ? letter : Next() switch
                {
                    'b' => '\b',
                    'f' => '\f',
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    'u' => (char)ushort.Parse(new[] { Next(), Next(), Next(), Next() }, NumberStyles.AllowHexSpecifier,
                        CultureInfo.InvariantCulture),
                    var same => same is '"' or '\\' or '/' ? same : throw Unexpected(),
                });
            }
            return text.ToString();
        }

        private double ReadNumber()
        {
            var start = _at;
            while (_at < _text.Length && _text[_at] is (>= '0' and <= '9') or '-' or '+' or '.' or 'e' or 'E')
            {
                _at++;
            }
            return double.TryParse(_text[start.._at], NumberStyles.Float, CultureInfo.InvariantCulture, out var number)
                ? number
                : throw Unexpected();
        }

        private char Next() => _at < _text.Length ? _text[_at++] : throw Unexpected();

        private bool Take(string token)
        {
            SkipSpace();
            var isThere = string.CompareOrdinal(_text, _at, token, 0, token.Length) == 0;
            _at += isThere ? token.Length : 0;
            return isThere;
        }

        private void Expect(string token) => _ = Take(token) ? token : throw Unexpected();

        private void SkipSpace()
        {
            while (_at < _text.Length && _text[_at] is ' ' or '\t' or '\r' or '\n')
            {
                _at++;
            }
        }

        private FormatException Unexpected() => new($"it is not JSON at character {_at}");
    }
}
