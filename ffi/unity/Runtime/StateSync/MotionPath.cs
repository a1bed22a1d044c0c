#nullable enable
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.StateSync
{
    /// <summary>
    /// An extrapolated trajectory: a model and a motion, which can be evaluated at any instant. The object stands still
    /// before the path's start, and from 64 s after it. The default value is no path, and throws.
    /// </summary>
    public readonly unsafe struct MotionPath
    {
        internal readonly tkw_path Raw;

        /// <summary>
        /// The path of an object that has <paramref name="motion"/> at <paramref name="start"/>. What the model does
        /// not name is ignored.
        /// </summary>
        public MotionPath(MotionModel model, Instant start, MotionState motion)
        {
            tkw_path raw;
            Check(tkw_path_new((uint)model, start.Raw, &motion.Raw, &raw));
            Raw = raw;
        }

        internal MotionPath(in tkw_path raw) => Raw = raw;

        /// <summary>When it begins.</summary>
        public Instant Start
        {
            get
            {
                ulong start;
                fixed (tkw_path* path = &Raw)
                {
                    Check(tkw_path_start(path, &start));
                }
                return new Instant(start);
            }
        }

        /// <summary>The position at an instant.</summary>
        public Vec3 GetPositionAt(Instant now)
        {
            tkw_vec3 raw;
            fixed (tkw_path* path = &Raw)
            {
                Check(tkw_path_position_at(path, now.Raw, &raw));
            }
            return new Vec3(raw);
        }

        /// <summary>The position's x and y, without the work for z.</summary>
        public Vec2 GetFlatPositionAt(Instant now)
        {
            tkw_vec2 raw;
            fixed (tkw_path* path = &Raw)
            {
                Check(tkw_path_flat_position_at(path, now.Raw, &raw));
            }
            return new Vec2(raw);
        }

        /// <summary>The orientation at an instant.</summary>
        public Quat GetOrientationAt(Instant now)
        {
            tkw_quat raw;
            fixed (tkw_path* path = &Raw)
            {
                Check(tkw_path_orientation_at(path, now.Raw, &raw));
            }
            return new Quat(raw);
        }

        /// <summary>The whole motion at an instant, with its rates in the world's frame whatever the model.</summary>
        public MotionState GetMotionAt(Instant now)
        {
            tkw_motion raw;
            fixed (tkw_path* path = &Raw)
            {
                Check(tkw_path_motion_at(path, now.Raw, &raw));
            }
            return new MotionState(raw);
        }
    }
}
