export const loadDeferred = () => import(/* webpackChunkName: "deferred" */ "./deferred");
