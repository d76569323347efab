/**
 * What generated wrappers call. It is not meant for hand-written code.
 *
 * <p>It only ever grows, so that a wrapper keeps working on later runtimes. {@link
 * dev.ferrule.spi.Library#VERSION} rises when it does.
 */
package dev.ferrule.spi;
