// SPDX-License-Identifier: MIT
// Measure the rendered page, for test_profile.py.
(() => {
    const queryAll = (selector, root = document) =>
        [...root.querySelectorAll(selector)];
    const getStyle = getComputedStyle;
    const getBox = element => element.getBoundingClientRect();
    const isInside = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1 &&
        a.top >= b.top - 2 && a.bottom <= b.bottom + 2;
    const hasOverlap = (a, b) => a.left < b.right && b.left < a.right &&
        a.top < b.bottom && b.top < a.bottom;
    const isMisplaced = text =>
        !isInside(getBox(text), getBox(text.ownerSVGElement)) ||
        queryAll('text, rect', text.parentNode).some(
            other => other !== text && hasOverlap(getBox(text), getBox(other)));
    const measureRow = group => ({
        label: group.firstChild.firstChild.textContent,
        bars: queryAll('rect:not(.track)', group)
            .map(bar => [bar.textContent, getBox(bar).width]),
    });

    return {
        text: document.body.textContent,
        tags: queryAll('*').map(element => element.localName),
        background: getStyle(document.body).backgroundColor,
        text_colours: [
            ...queryAll('h1, p, dt, dd, td, small').map(e => getStyle(e).color),
            ...queryAll('text').map(e => getStyle(e).fill),
        ],
        bar_colours: queryAll('rect:not(.track)').map(e => getStyle(e).fill),
        misplaced: queryAll('text').filter(isMisplaced).map(e => e.textContent),
        scrolls: document.documentElement.scrollWidth > innerWidth,
        tensors: queryAll('.tensor').length,
        charts: Object.fromEntries(queryAll('svg').map(
            svg => [svg.getAttribute('aria-label'),
                    queryAll('g', svg).map(measureRow)])),
    };
})()
